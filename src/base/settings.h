// The settings that environment variables give.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/chip.h"
#include "base/status.h"

enum { FH_MAX_DEVICES = 64, FH_MAX_THREADS = 256 };

// On x86-64 each includes the ones before it.
typedef enum {
  FH_ISA_PORTABLE,
  FH_ISA_AVX2,
  FH_ISA_AVX512,
  FH_ISA_AVX512BF16,
  FH_ISA_NEON,
  FH_ISA_COUNT,
} fh_isa;

enum { FH_DEVICE_CPU, FH_DEVICE_CUDA };
enum { FH_GATES_IGFO, FH_GATES_IFGO };
// What an idle stream hands to its thread, rather than run at once.
enum { FH_QUEUE_NOTHING, FH_QUEUE_EVERYTHING, FH_QUEUE_LARGE_LAUNCHES };
enum { FH_UNSET = -1 };

// The values of each choice, as users spell them; null-terminated.
extern const char *const fh_isa_names[], *const fh_device_names[], *const fh_gate_order_names[];

typedef struct {
  int count;  // FH_UNSET when all devices are visible
  int ids[FH_MAX_DEVICES];
} fh_device_list;

typedef struct {
  int device;              // FH_DEVICE_*
  int device_count;        // or FH_UNSET
  int64_t device_memory;   // bytes for each device, or FH_UNSET
  fh_device_list visible;  // ASCEND_RT_VISIBLE_DEVICES
  int isa;                 // the highest fh_isa to use, or FH_UNSET
  int threads;             // or FH_UNSET
  int lstm_gates;          // FH_GATES_*, or FH_UNSET
  int queues;              // FH_QUEUE_*, or FH_UNSET
  bool lower;              // lower every step that has a lowering
  bool check;
  bool cuda_fp8_cores;
  fh_chip chip;
} fh_settings;

// The settings in force; the defaults until they have been loaded.
const fh_settings *fh_current_settings(void);

// Reads the environment unless that has been done. A bad value fails, and changes nothing.
fh_status fh_load_settings(const char *call);

// Makes the next load read the environment again. No other call may be under way during that load.
void fh_expire_settings(void);
