// A stand-in for libnvidia-ml.so.1, which describes the stand-in driver's GPUs in the opposite order.
//
// STANDIN_NVML_GPUS   how many GPUs it sees (STANDIN_GPUS)
// STANDIN_NVML_INIT   what initialising returns (0)
// STANDIN_NVML_NAME   for each NAME given to `reading` below: its value, on the GPUs that STANDIN_FAULT_GPU names
// STANDIN_FAULT       as for the driver; FUNCTION:fail reports a lost GPU
#include <dlfcn.h>

#include <cstdio>

#include "settings.h"

namespace {

enum Result { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, GPU_IS_LOST = 15, VERSION_MISMATCH = 25 };

struct Device {} devices[16];

unsigned gpus() { return setting("STANDIN_NVML_GPUS", setting("STANDIN_GPUS", 1)); }

size_t reading(Device *device, const char *name, size_t healthy) {
  return afflicted(device - devices) ? setting((std::string("STANDIN_NVML_") + name).c_str(), healthy) : healthy;
}

std::string uuid_of(int gpu) {
  std::string uuid = "GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  for (char &c : uuid) c = c == 'x' ? "123456789abcdef"[gpu] : c;
  return uuid;
}

}  // namespace

#define API extern "C" Result
#define ENTER_FOR(gpu) if (faulty(__func__, gpu)) return GPU_IS_LOST
#define ENTER ENTER_FOR(device - devices)
#define NUMBER(function, name, healthy) \
  API function(Device *device, unsigned *value) { ENTER; *value = reading(device, name, healthy); return SUCCESS; }

API nvmlInit_v2() { ENTER_FOR(NO_GPU); return (Result)setting("STANDIN_NVML_INIT", SUCCESS); }
API nvmlSystemGetDriverVersion(char *text, unsigned size) { std::snprintf(text, size, "525.0"); return SUCCESS; }
API nvmlDeviceGetCount_v2(unsigned *count) { ENTER_FOR(NO_GPU); *count = gpus(); return SUCCESS; }
API nvmlDeviceGetHandleByIndex_v2(unsigned index, Device **device) {
  ENTER_FOR(gpus() - 1 - index);
  *device = &devices[gpus() - 1 - index];
  return SUCCESS;
}
API nvmlDeviceGetHandleByUUID(const char *uuid, Device **device) {
  for (unsigned gpu = 0; gpu < gpus(); gpu++)
    if (uuid == uuid_of(gpu)) return *device = &devices[gpu], SUCCESS;
  return NOT_FOUND;
}
API nvmlDeviceGetUUID(Device *device, char *text, unsigned size) { ENTER; std::snprintf(text, size, "%s", uuid_of(device - devices).c_str()); return SUCCESS; }
API nvmlDeviceGetName(Device *device, char *text, unsigned size) { ENTER; std::snprintf(text, size, "%s", model().c_str()); return SUCCESS; }
API nvmlDeviceGetVbiosVersion(Device *device, char *text, unsigned size) { ENTER; std::snprintf(text, size, "96.%zu", reading(device, "VBIOS", 0)); return SUCCESS; }

struct Pci { char legacy[16]; unsigned domain, bus, device, id, subsystem; char address[32]; };
API nvmlDeviceGetPciInfo_v3(Device *device, Pci *pci) {
  ENTER;
  *pci = {};
  pci->bus = 0xA0 + (device - devices);
  std::snprintf(pci->address, sizeof pci->address, "00000000:%02X:00.0", pci->bus);
  return SUCCESS;
}

NUMBER(nvmlDeviceGetComputeMode, "COMPUTE_MODE", 0)
NUMBER(nvmlDeviceGetCurrPcieLinkWidth, "LANES", 16)
NUMBER(nvmlDeviceGetMaxPcieLinkWidth, "MOST_LANES", 16)
NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, "GENERATION", 1)
NUMBER(nvmlDeviceGetCurrPcieLinkGeneration, "GENERATION_NOW", reading(device, "GENERATION", 1))
NUMBER(nvmlDeviceGetEnforcedPowerLimit, "LIMIT_MW", 700000)
NUMBER(nvmlDeviceGetPowerManagementDefaultLimit, "DEFAULT_LIMIT_MW", 700000)
NUMBER(nvmlDeviceGetPowerUsage, "POWER_MW", 690000)
NUMBER(nvmlDeviceGetUtilizationRates, "UTILISATION", 0)
NUMBER(nvmlDeviceGetRetiredPagesPendingStatus, "PAGES_PENDING", 0)
API nvmlDeviceGetMigMode(Device *device, unsigned *now, unsigned *pending) { ENTER; *now = *pending = reading(device, "MIG", 0); return SUCCESS; }
API nvmlDeviceGetEccMode(Device *device, unsigned *now, unsigned *pending) { ENTER; *now = *pending = reading(device, "ECC", 1); return SUCCESS; }
API nvmlDeviceGetClockInfo(Device *device, int, unsigned *mhz) { ENTER; *mhz = reading(device, "MHZ", 1000); return SUCCESS; }
API nvmlDeviceGetTemperature(Device *device, int, unsigned *celsius) { ENTER; *celsius = 40; return SUCCESS; }
API nvmlDeviceGetCurrentClocksThrottleReasons(Device *device, unsigned long long *reasons) { ENTER; *reasons = reading(device, "THROTTLE", 0); return SUCCESS; }

API nvmlDeviceGetTotalEccErrors(Device *device, int uncorrected, int, unsigned long long *count) {
  ENTER;
  *count = reading(device, uncorrected ? "UNCORRECTED" : "CORRECTED", 0);
  return SUCCESS;
}
API nvmlDeviceGetRemappedRows(Device *device, unsigned *corrected, unsigned *uncorrected, unsigned *pending, unsigned *failed) {
  ENTER;
  *corrected = 0;
  *uncorrected = reading(device, "ROWS", 0);
  *pending = reading(device, "ROWS_PENDING", 0);
  *failed = reading(device, "ROWS_FAILED", 0);
  return reading(device, "REMAPS", 1) ? SUCCESS : NOT_SUPPORTED;
}
API nvmlDeviceGetNvLinkState(Device *device, unsigned link, unsigned *up) {
  ENTER;
  *up = !(reading(device, "LINKS_DOWN", 0) >> link & 1);
  return link < reading(device, "LINKS", 4) ? SUCCESS : NOT_SUPPORTED;
}

// FIELD_N is the field with that number, which link 1 alone has if each link has one.
struct Field { unsigned id, scope; long long time, latency; unsigned type; Result result; unsigned long long value; };
API nvmlDeviceGetFieldValues(Device *device, int count, Field *fields) {
  ENTER;
  constexpr unsigned UNSIGNED_LONG_LONG = 3, FIRST_OF_NVLINK = 161, LAST_OF_NVLINK = 163;
  for (Field *field = fields; field < fields + count; field++) {
    bool of_another_link = field->id >= FIRST_OF_NVLINK && field->id <= LAST_OF_NVLINK && field->scope != 1;
    field->type = UNSIGNED_LONG_LONG;
    field->result = SUCCESS;
    field->value = of_another_link ? 0 : reading(device, ("FIELD_" + std::to_string(field->id)).c_str(), 0);
  }
  return SUCCESS;
}

struct Sram { unsigned version; unsigned long long counts[11]; unsigned past_threshold; };
API nvmlDeviceGetSramEccErrorStatus(Device *device, Sram *status) {
  ENTER;
  status->past_threshold = reading(device, "SRAM_EXCEEDED", 0);
  return status->version == (sizeof *status | 1 << 24) ? SUCCESS : VERSION_MISMATCH;
}

struct Fabric { unsigned version; char cluster[16]; unsigned status, clique; unsigned char state; unsigned health; };
API nvmlDeviceGetGpuFabricInfoV(Device *device, Fabric *fabric) {
  ENTER;
  fabric->state = reading(device, "FABRIC_STATE", 3);
  fabric->status = reading(device, "FABRIC_STATUS", SUCCESS);
  fabric->health = reading(device, "FABRIC_HEALTH", 0);
  return fabric->version == (sizeof *fabric | 2 << 24) ? SUCCESS : VERSION_MISMATCH;
}

struct Memory { unsigned version; unsigned long long total, reserved, free, used; };
API nvmlDeviceGetMemoryInfo_v2(Device *device, Memory *memory) {
  ENTER;
  memory->total = memory_bytes();
  memory->used = reading(device, "USED_MIB", 0) << 20;
  memory->free = memory->total - memory->used;
  return SUCCESS;
}

struct Process { unsigned pid; unsigned long long bytes; unsigned gpu_instance, compute_instance; };
API nvmlDeviceGetComputeRunningProcesses_v3(Device *device, unsigned *count, Process *processes) {
  ENTER;
  unsigned room = *count;
  // LATE_PROCESSES start once the caller has loaded the CUDA driver.
  bool late = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  *count = reading(device, "PROCESSES", 0) + late * reading(device, "LATE_PROCESSES", 0);
  if (*count > room) return INSUFFICIENT_SIZE;
  for (unsigned i = 0; i < *count; i++) processes[i] = {4000 + i, 1 << 20, ~0u, ~0u};
  return SUCCESS;
}
