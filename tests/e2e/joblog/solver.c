// An MPI program in which one rank fails as planted: solver FAULT RANK.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// What it needs of mpi.h, which the run-time packages lack.
#ifdef MPICH
typedef int Handle;
enum { MPI_COMM_WORLD = 0x44000000, MPI_INT = 0x4c000405, MPI_SUM = 0x58000003 };
#else
typedef void *Handle;
extern char ompi_mpi_comm_world[], ompi_mpi_int[], ompi_mpi_op_sum[];
#define MPI_COMM_WORLD ompi_mpi_comm_world
#define MPI_INT ompi_mpi_int
#define MPI_SUM ompi_mpi_op_sum
#endif
int MPI_Init(int *, char ***), MPI_Finalize(void), MPI_Abort(Handle, int), MPI_Comm_rank(Handle, int *);
int MPI_Send(void *, int, Handle, int, int, Handle), MPI_Allreduce(void *, void *, int, Handle, Handle, Handle);

static void misbehave(const char *fault, int rank) {
    if (!strcmp(fault, "abort")) {
        fprintf(stderr, "ERROR: negative density in cell 4711\n");
        MPI_Abort(MPI_COMM_WORLD, 7);
    }
    if (!strcmp(fault, "segfault")) raise(SIGSEGV);
    if (!strcmp(fault, "kill")) raise(SIGKILL);
    if (!strcmp(fault, "exit")) exit(3);
    if (!strcmp(fault, "hang")) sleep(300);
    if (!strcmp(fault, "assert")) assert(rank < 0);
    if (!strcmp(fault, "usage")) MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5; step++) {
        int residual = 100 / (step + 1), total;
        if (step == 3 && rank == atoi(argv[2])) misbehave(argv[1], rank);
        MPI_Allreduce(&residual, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (rank == 0) printf("step %d error %d\n", step, total);
    }
    return MPI_Finalize();
}
