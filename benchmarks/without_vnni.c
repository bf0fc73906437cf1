/* Hides VNNI from a process, to measure an x86 processor as if it had none. It needs Linux, and `cpuid_fault` in
   /proc/cpuinfo.

   cc -shared -fPIC -o without_vnni.so benchmarks/without_vnni.c
   LD_PRELOAD=$PWD/without_vnni.so python -m benchmarks.peers DATA */

#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { CPUID_OPCODE = 0xa20f, FEATURES = 7, AVX512_VNNI = 1 << 11, AMX_INT8 = 1 << 25, AVX_VNNI = 1 << 4 };

static long allow_cpuid(int is_allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, is_allowed); }

static void answer_cpuid(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (*(unsigned short *)registers[REG_RIP] != CPUID_OPCODE) abort();
    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
    allow_cpuid(1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    allow_cpuid(0);
    if (leaf == FEATURES && subleaf == 0) c &= ~AVX512_VNNI, d &= ~AMX_INT8;
    if (leaf == FEATURES && subleaf == 1) a &= ~AVX_VNNI;
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void trap_cpuid(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer_cpuid, .sa_flags = SA_SIGINFO}, NULL);
    if (allow_cpuid(0)) perror("This machine cannot trap CPUID"), exit(1);
}
