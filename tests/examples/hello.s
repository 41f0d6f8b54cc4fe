# Prints a line and exits, both by writing to the word `tohost`.

        .globl _start
_start: la   a0, message
        la   a1, tohost
        li   a2, 0x01010000     # device 1, command 1: print a character
next:   lbu  t0, (a0)
        beqz t0, exit
        sw   t0, 0(a1)
        sw   a2, 4(a1)
1:      lw   t0, 4(a1)          # the host clears the word when it has done so
        bnez t0, 1b
        addi a0, a0, 1
        j    next
exit:   li   t0, 1              # the exit code times two, plus one
        sw   t0, 0(a1)
        sw   zero, 4(a1)
        j    .

        .data
        .balign 8
tohost:   .dword 0
fromhost: .dword 0
message:  .string "Hello, world!\n"
