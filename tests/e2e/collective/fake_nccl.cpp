// An NCCL for the stand-in driver, whose GPU memory is host memory. Ranks share a file in the working folder, and every
// call is complete when it returns. FAULT names what rank FAULT_RANK does from its third call on, or as it starts.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace {

constexpr int MOST_RANKS = 8, I32 = 2, BF16 = 9, SYSTEM_ERROR = 2, REMOTE_ERROR = 6;
constexpr size_t SLOT = 1 << 20;

struct Id { char name[128]; };
struct Board {
  std::atomic<int> arrived;
  char slots[MOST_RANKS][MOST_RANKS][SLOT];  // By sender and receiver; a collective uses the first of each sender.
};
struct Comm { Board *board; int rank, ranks, barriers, calls; };
struct Receipt { char *to; size_t bytes; int peer; };

thread_local std::vector<Receipt> receipts;
thread_local Comm *grouped;

bool has(int rank, const char *fault) {
  return getenv("FAULT") && !strcmp(getenv("FAULT"), fault) && atoi(getenv("FAULT_RANK")) == rank;
}
bool has(Comm *comm, const char *fault) { return comm->calls >= 3 && has(comm->rank, fault); }

size_t width(int type) { return type == BF16 ? 2 : 4; }

void barrier(Comm *comm) {
  comm->board->arrived++;
  for (int target = ++comm->barriers * comm->ranks; comm->board->arrived < target;) usleep(50);
}

// Rounds after every addition, so that a sum which is not exact comes out wrong.
void add(char *sum, const char *item, int type) {
  if (type == I32) return void(*(int32_t *)sum += *(const int32_t *)item);
  float a = 0, b = 0;
  size_t skip = 4 - width(type);
  memcpy((char *)&a + skip, sum, width(type));
  memcpy((char *)&b + skip, item, width(type));
  a += b;
  memcpy(sum, (char *)&a + skip, width(type));
}

void sum(Comm *comm, char *to, size_t offset, size_t bytes, int type) {
  memset(to, 0, bytes);
  for (int rank = 0; rank < comm->ranks; rank++)
    for (size_t at = 0; at < bytes; at += width(type)) add(to + at, comm->board->slots[rank][0] + offset + at, type);
}

template <class Read> int step(Comm *comm, char *to, size_t bytes, Read read) {
  comm->calls++;
  if (has(comm, "fail")) return SYSTEM_ERROR;
  barrier(comm);
  read();
  if (has(comm->rank, "corrupt") && bytes > 4) to[bytes - 1] ^= 1;
  if (getenv("CORRUPT_LARGE") && bytes > 1024) to[1000] ^= 1;
  barrier(comm);
  while (has(comm, "hang")) pause();
  return 0;
}

template <class Read> int collective(Comm *comm, const char *from, size_t sent, char *to, size_t bytes, Read read) {
  if (sent > SLOT) return SYSTEM_ERROR;
  memcpy(comm->board->slots[comm->rank][0], from, sent);
  return step(comm, to, bytes, read);
}

}  // namespace

#define API extern "C" int

API ncclGetVersion(int *version) { return *version = 22809, 0; }
extern "C" const char *ncclGetErrorString(int code) { return code == REMOTE_ERROR ? "remote error" : "system error"; }

API ncclGetUniqueId(Id *id) {
  strcpy(id->name, "nccl-XXXXXX");
  int file = mkstemp(id->name);
  return file < 0 || ftruncate(file, sizeof(Board)) || close(file) ? SYSTEM_ERROR : 0;
}

API ncclCommInitRank(Comm **comm, int ranks, Id id, int rank) {
  printf("NCCL INFO rank %d logs to stdout\n", rank);
  void *board = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, open(id.name, O_RDWR), 0);
  if (board == MAP_FAILED || ranks > MOST_RANKS || has(rank, "fail-to-start")) return SYSTEM_ERROR;
  barrier(*comm = new Comm{(Board *)board, rank, ranks, 0, 0});
  if (rank == 0) unlink(id.name);
  return 0;
}

API ncclCommGetAsyncError(Comm *comm, int *code) { return *code = has(comm, "lose-peer") ? REMOTE_ERROR : 0, 0; }
API ncclCommDestroy(Comm *comm) {
  while (has(comm, "hang-at-end")) pause();
  return 0;
}
API ncclCommAbort(Comm *comm) { return close(creat(("aborted-" + std::to_string(comm->rank)).c_str(), 0600)); }

API ncclAllReduce(const char *from, char *to, size_t count, int type, int, Comm *comm, void *) {
  size_t bytes = count * width(type);
  return collective(comm, from, bytes, to, bytes, [&] { sum(comm, to, 0, bytes, type); });
}

API ncclReduceScatter(const char *from, char *to, size_t count, int type, int, Comm *comm, void *) {
  size_t part = count * width(type);
  return collective(comm, from, part * comm->ranks, to, part, [&] { sum(comm, to, comm->rank * part, part, type); });
}

API ncclAllGather(const char *from, char *to, size_t count, int type, Comm *comm, void *) {
  size_t part = count * width(type);
  return collective(comm, from, part, to, part * comm->ranks, [&] {
    for (int rank = 0; rank < comm->ranks; rank++) memcpy(to + rank * part, comm->board->slots[rank][0], part);
  });
}

API ncclBroadcast(const char *from, char *to, size_t count, int type, int root, Comm *comm, void *) {
  size_t bytes = count * width(type);
  return collective(comm, from, bytes, to, bytes, [&] { memcpy(to, comm->board->slots[root][0], bytes); });
}

API ncclGroupStart() { return receipts.clear(), 0; }

API ncclSend(const char *from, size_t count, int type, int peer, Comm *comm, void *) {
  if (count * width(type) > SLOT) return SYSTEM_ERROR;
  memcpy((grouped = comm)->board->slots[comm->rank][peer], from, count * width(type));
  return 0;
}

API ncclRecv(char *to, size_t count, int type, int peer, Comm *comm, void *) {
  grouped = comm;
  return receipts.push_back({to, count * width(type), peer}), 0;
}

// Every rank of the communicator must take part in each group.
API ncclGroupEnd() {
  Receipt last = receipts.empty() ? Receipt{} : receipts.back();
  return step(grouped, last.to, last.bytes, [] {
    for (auto [to, bytes, peer] : receipts) memcpy(to, grouped->board->slots[peer][grouped->rank], bytes);
  });
}
