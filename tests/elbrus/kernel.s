! A benchmark with calls, rotation and memory: 100,000 times, fill an array of 64 words in a counted
! loop with rotating registers, and then sum it with a call for each 8 words.
	.ignore ld_st_style
	.text
	.global _start
_start:
	{ setwd wsz = 12, nfx = 1; setbn rsz = 3, rbs = 8, rcur = 0 }
	{ addd,0 0, 100000, %dr8; addd,1 0, array, %dr9; addd,2 0, 0, %dr10 }
round:
	{ rwd,0 0x2000000040, %lsr; addd,1 0, 0, %dr11; addd,2 0, %dr8, %db[2]; addd,3 0, %dr10, %db[4]; disp %ctpr1, fill }
	{ nop 4 }
fill:
	{ shl_addd,1 %db[4], 1, %db[2], %db[0]; std,2 %dr9, %dr11, %db[2]; addd,3 %dr11, 8, %dr11
	  alc alcf=1, alct=1; abn abnf=1, abnt=1; ct %ctpr1 ? %NOT_LOOP_END }
	{ addd,0 0, 0, %dr11 }
group:
	{ addd,0 %dr9, %dr11, %db[0]; addd,1 %dr11, 64, %dr11; cmpbdb,3 %dr11, 448, %pred0; disp %ctpr1, sum }
	{ call %ctpr1, wbs = 8 }
	{ xord,0 %dr10, %db[0], %dr10; ibranch group ? %pred0 }
	{ subd,0 %dr8, 1, %dr8; cmpedb,1 %dr8, 1, %pred1 }
	{ ibranch round ? ~%pred1 }
	{ sdisp %ctpr1, 3; addd,0 0, 1, %db[0]; addd,1 0, 0, %db[1] }
	{ call %ctpr1, wbs = 8 }

! sum(address) adds up 8 words.
sum:
	{ setwd wsz = 6, nfx = 1 }
	{ addd,0 0, 0, %dr1; addd,1 0, 0, %dr2; return %ctpr3 }
next:
	{ ldd,0 %dr0, %dr1, %dr3; addd,1 %dr1, 8, %dr1; cmpbdb,3 %dr1, 56, %pred0 }
	{ addd,0 %dr2, %dr3, %dr2; ibranch next ? %pred0 }
	{ addd,0 0, %dr2, %dr0; ct %ctpr3 }

	.data
	.balign 8
array:	.skip 512
