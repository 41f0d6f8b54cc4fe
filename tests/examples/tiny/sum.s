# Exits with the sum of the numbers from 1 to 10.
_start: set  r1, 10
again:  add  r2, r1
        loop r1, again

        set  r1, 1          # the host takes twice the exit code, plus one
        add  r1, r2
        add  r1, r2
        put  r1, tohost
        put  r0, tohost + 4

        .data
        .balign 8
tohost: .zero 8
