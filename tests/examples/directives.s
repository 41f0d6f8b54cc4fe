# A little of every kind of directive. Tests compare the bytes between the labels with GNU as's.

at0:    .byte 1, -1, 255, 'a', '\n', '#, 0b101, 017, 0xfF
        .half 0x1234; .short -2; .2byte 3
        .word 1 + 2 * 3, 1 << 4 + 1, 6 | 1 + 1, -7 / 2, -7 % 2, ~0, !0, !5, 3 > 2, 2 <= 1, 1 && 2, 0 || 0
        .quad -1 >> 60, 0xffffffffffffffff, at1 - at0, later
        .float 1.5, -0.1
        .double 1e100
        .equ later, 42

at1:    .ascii "a\tb", "\101\x42\\\"" /* a comment; with # and " */
        .asciz "x;y#z", ""
        .string "é"
        .uleb128 0; .uleb128 127; .uleb128 128; .uleb128 624485
        .sleb128 -1; .sleb128 63; .sleb128 64; .sleb128 -123456

at2:    .zero 3
        .skip 2, 0xaa
        .fill 2, 3, 0x010203
        .fill 1, 8, -1
        .balign 8, 0x55
        .byte 1
        .p2align 4, 0x66, 2
        .byte 2
        .align 3
        .skip 40 - (. - at2), 7

at3:    .set count, 0
        .rept 3
        .set count, count + 1
        .rept 2
        .byte count
        .endr
        .endr
        .irp register, a0, a1
        addi \register, \register, 1
        .endr
        .irpc digit, 123456
        .byte \digit
        .endr

at4:
        .macro pair first, second=9, rest:vararg
        .byte \first, \second
        .ifnb \rest
        pair \rest
        .endif
        .endm
        pair 1
        pair 1 2
        pair second=3, first=4
        pair 1 + 1, (2 + 3), 6, 7, 8
        .macro down n
        .if \n == 0
        .exitm
        .elseif \n & 1
        .byte \n
        .else
        .byte -\n
        .endif
        down "(\n - 1)"
        .endm
        down 4
        .ifdef count
        .half 1
        .endif
        .ifndef missing
        .half 2
        .else
        .if missing
        .endif
        .endif

at5:    auipc a0, %pcrel_hi(at0)
        addi a0, a0, %pcrel_lo(at5)
1:      auipc a1, %pcrel_hi(at8 + 0x12345)
        lw a2, %pcrel_lo(1b)(a1)
        sw a2, %pcrel_lo(1b)(a1)
        lui a0, %hi(0x1800)
        addi a0, a0, %lo(0x1800)

at6:    .option push
        .option norvc
        nop
1:      j 1f
        .option pop
        nop
1:      bnez a0, 1b
        .balign 16
        call at0
        tail at0

at7:    .org at7 + 6, 0x11
        . = . + 2
at8:
