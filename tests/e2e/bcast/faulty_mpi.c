/* MPICH, except that broadcasts on the last rank have the fault that FAULT names. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int PMPI_Comm_rank(int, int *);
int PMPI_Comm_size(int, int *);
int PMPI_Ibcast(void *, int, int, int, int, int *);
int PMPI_Wait(int *, void *);

enum { MPI_ERR_OTHER = 15 };

/* Waits at once, and so leaves a null request, which counts as complete. */
int MPI_Ibcast(void *buffer, int count, int type, int root, int comm, int *request) {
    int rank, size, status[8];
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &size);
    const char *fault = rank == size - 1 ? getenv("FAULT") : "";
    if (!strcmp(fault, "fail")) return MPI_ERR_OTHER;
    PMPI_Ibcast(buffer, count, type, root, comm, request);
    int code = PMPI_Wait(request, status);
    if (!strcmp(fault, "corrupt")) ((char *)buffer)[count - 1] ^= 1;
    if (!strcmp(fault, "slow")) usleep(300000);
    return code;
}

int MPI_Bcast(void *buffer, int count, int type, int root, int comm) {
    int request;
    return MPI_Ibcast(buffer, count, type, root, comm, &request);
}
