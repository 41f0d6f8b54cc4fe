/* One file without a library: a jump table, floats, statics, strings and calls through pointers.
   It prints a checksum, and exits with its low bits. With -DHOST it is an ordinary program. */

typedef unsigned long long u64;

static u64 sum = 0xcbf29ce484222325;
static int counts[300];
int shared[5] = {3, 1, 4, 1, 5};
short uninitialised;
static const char *const words[] = {"alpha", "b\"e\\ta", "gam\tma\377", ""};

static void mix(u64 value) { sum = (sum ^ value) * 0x100000001b3; }

__attribute__((noinline)) static int choose(int which, int x) {
    switch (which) {
    case 0: return x + 7;
    case 1: return x * 3;
    case 2: return x ^ 0x12345678;
    case 3: return x >> 2;
    case 4: return -x;
    case 5: return x / 3;
    case 6: return x % 11;
    case 8: return shared[x % 5];
    default: return 0;
    }
}

__attribute__((noinline)) static double series(int terms) {
    double total = 0;
    for (int i = 1; i <= terms; i++) total += (i & 1 ? 4.0 : -4.0) / (2 * i - 1);
    return total;
}

static float scale(float x) { return x > 2.5f ? x * 0.125f : __builtin_fabsf(x - 100.0f); }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int next(int step) { static int state = 17; return state += step; }
static int (*volatile functions[])(int) = {fibonacci, next};

/* A body so long that a conditional branch cannot reach past it. */
#define TIMES4(x) x x x x
__attribute__((noinline)) static void far(int is_wanted) {
    volatile int x = 1;
    if (is_wanted) { TIMES4(TIMES4(TIMES4(TIMES4(TIMES4(x = (x + 3) & 1023;))))) }
    mix(x);
}

static void put(char letter);

int main(void) {
    for (int i = 0; i < 1000; i++) counts[i * 7 % 300] += choose(i % 10, i) & 0xffff;
    for (int i = 0; i < 300; i++) mix(counts[i]);
    for (int i = 0; i < 4; i++)
        for (const char *letter = words[i]; *letter; letter++) mix((unsigned char)*letter);
    mix((int)(series(500) * 1e8));
    for (int i = 0; i < 9; i++) mix((unsigned)(scale(i) * 64));
    for (int i = 0; i < 12; i++) mix(functions[i & 1](i) + uninitialised++);
    far(0);
    far(1);
    unsigned folded = sum ^ sum >> 32;
    for (int shift = 28; shift >= 0; shift -= 4) put("0123456789abcdef"[folded >> shift & 15]);
    put('\n');
    return folded & 63;
}

#ifdef HOST
int putchar(int);
static void put(char letter) { putchar(letter); }
#else
volatile unsigned tohost[2] __attribute__((aligned(8))), fromhost[2] __attribute__((aligned(8)));
char stack[8192] __attribute__((aligned(16)));

static void send(unsigned low, unsigned high) {
    tohost[0] = low;
    tohost[1] = high;
    while (tohost[0] | tohost[1]) {}
}

static void put(char letter) { send(letter, 0x01010000); }
void finish(int code) { send(2 * code + 1, 0); }

__asm__(".pushsection .text\n"
        "_start: la sp, stack + 8192; li t0, 1 << 13; csrs mstatus, t0\n"
        "call main; tail finish\n"
        ".popsection");
#endif
