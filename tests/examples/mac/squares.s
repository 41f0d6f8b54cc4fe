# Exits with the sum of the squares of 1 to 5.
_start: li   a1, 5
again:  mac  a0, a1, a1
        addi a1, a1, -1
        bnez a1, again

        slli a0, a0, 1      # the host takes twice the exit code, plus one
        ori  a0, a0, 1
        sd   a0, tohost, t0

        .data
        .balign 8
tohost: .dword 0
