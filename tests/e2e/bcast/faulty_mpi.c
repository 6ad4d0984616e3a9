/* An MPI library, except that its last rank has the fault that FAULT names. Handles fit in a long under any ABI. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int PMPI_Comm_rank(long, int *);
int PMPI_Comm_size(long, int *);
int PMPI_Type_size(long, int *);
int PMPI_Ibcast(void *, int, long, int, long, void *);
int PMPI_Iallreduce(const void *, void *, int, long, long, long, void *);
int PMPI_Test(void *, int *, void *);
int PMPI_Finalize(void);

enum { MPI_ERR_OTHER = 15 };

static int fault_is(const char *name) { return !strcmp(getenv("FAULT"), name); }

static int has(long comm, const char *fault) {
    int rank, size;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    return rank == size - 1 && fault_is(fault);
}

/* Waits at once, and so leaves a null request, which counts as complete. */
static int complete(long comm, void *request, char *last_byte) {
    int done = 0, status[16];
    while (!PMPI_Test(request, &done, status) && !done) {
        /* Ranks that wait for one that hangs must spin, as a real library's do: a sleeper is taken for the culprit. */
        if (fault_is("hang")) sched_yield();
        else usleep(50);
    }
    if (has(comm, "corrupt")) *last_byte ^= 1;
    if (has(comm, "slow")) usleep(300000);
    return 0;
}

int MPI_Ibcast(char *buffer, int count, long type, int root, long comm, void *request) {
    if (has(comm, "fail")) return MPI_ERR_OTHER;
    PMPI_Ibcast(buffer, count, type, root, comm, request);
    return complete(comm, request, buffer + count - 1);
}

int MPI_Bcast(char *buffer, int count, long type, int root, long comm) {
    long request;
    return MPI_Ibcast(buffer, count, type, root, comm, &request);
}

int MPI_Iallreduce(const void *from, char *to, int count, long type, long op, long comm, void *request) {
    int width;
    PMPI_Type_size(type, &width);
    /* The ranks compare their times as doubles. */
    if (width == sizeof(double)) return PMPI_Iallreduce(from, to, count, type, op, comm, request);
    if (has(comm, "fail")) return MPI_ERR_OTHER;
    while (has(comm, "hang")) pause();
    PMPI_Iallreduce(from, to, count, type, op, comm, request);
    return complete(comm, request, to + count * width - 1);
}

int MPI_Allreduce(const void *from, char *to, int count, long type, long op, long comm) {
    long request; /* Never of doubles, so it is complete. */
    return MPI_Iallreduce(from, to, count, type, op, comm, &request);
}

/* These two are faults of every rank. */
int MPI_Finalize(void) {
    while (fault_is("hang-at-end")) pause();
    return PMPI_Finalize();
}

int MPIX_Query_cuda_support(void) { return fault_is("take-gpu-memory"); }
