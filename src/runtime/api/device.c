// The calls that choose, reset, wait for and configure a device.
#include "runtime/capture.h"
#include "runtime/context.h"
#include "runtime/init.h"
#include "runtime/observer.h"
#include "runtime/require.h"
#include "runtime/runtime.h"
#include "runtime/wait.h"

aclError aclrtSetDevice(int32_t deviceId) {
  int device = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_device_with_id(deviceId, "deviceId", &device))) return status;
  return fh_set_device(device);
}

// Programs go on using their streams, memory and device after a reset, so it only waits.
static aclError reset_device(const char *call, int32_t id) {
  int device = 0;
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_device_with_id(id, "deviceId", &device))) return status;
  if ((status = fh_drain(device))) return status;
  if (fh_observer.device_reset) fh_observer.device_reset(device);
  return ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId) { return reset_device(__func__, deviceId); }

aclError aclrtResetDeviceForce(int32_t deviceId) { return reset_device(__func__, deviceId); }

aclError aclrtGetDevice(int32_t *deviceId) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(deviceId, "deviceId"))) return status;
  if ((status = fh_require_context())) return status;
  *deviceId = fh_id_of_device(fh_current_device());
  return ACL_SUCCESS;
}

aclError aclrtGetDeviceCount(uint32_t *count) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(count, "count"))) return status;
  *count = (uint32_t)fh_runtime.visible_count;
  return ACL_SUCCESS;
}

static aclError synchronize_device(const char *call, int32_t timeout) {
  int64_t deadline = 0;
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_deadline(timeout, &deadline))) return status;
  if ((status = fh_require_thread_not_capturing())) return status;
  return fh_synchronize_device(fh_device_for_work(), deadline);
}

aclError aclrtSynchronizeDevice(void) { return synchronize_device(__func__, -1); }

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
  return synchronize_device(__func__, timeout);
}

aclError aclrtDeviceCanAccessPeer(int32_t *canAccessPeer, int32_t deviceId, int32_t peerDeviceId) {
  int device = 0, peer = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(canAccessPeer, "canAccessPeer"))) return status;
  if ((status = fh_device_with_id(deviceId, "deviceId", &device))) return status;
  if ((status = fh_device_with_id(peerDeviceId, "peerDeviceId", &peer))) return status;
  const fh_backend *backend = fh_runtime.backend;
  *canAccessPeer =
      device != peer && (!backend->can_access_peer || backend->can_access_peer(device, peer));
  return ACL_SUCCESS;
}

aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags) {
  (void)flags;
  int peer = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_device_with_id(peerDeviceId, "peerDeviceId", &peer))) return status;
  int device = fh_device_for_work();
  if (fh_observer.peer_enabled) fh_observer.peer_enabled(device, peer);
  if (device == peer || !fh_runtime.backend->enable_peer) return ACL_SUCCESS;
  return fh_runtime.backend->enable_peer(device, peer);
}

// Access stays open, which no correct program can tell.
aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId) {
  int peer = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  return fh_device_with_id(peerDeviceId, "peerDeviceId", &peer);
}

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require_at_most((int)mode, ACL_RT_OVERFLOW_MODE_INFNAN, "mode"))) return status;
  if (mode == ACL_RT_OVERFLOW_MODE_INFNAN) return ACL_SUCCESS;
  return fh_reject(
      ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
      "mode is ACL_RT_OVERFLOW_MODE_SATURATION; only ACL_RT_OVERFLOW_MODE_INFNAN is implemented");
}

aclError aclrtGetDeviceSatMode(aclrtFloatOverflowMode *mode) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(mode, "mode"))) return status;
  *mode = ACL_RT_OVERFLOW_MODE_INFNAN;
  return ACL_SUCCESS;
}

// Limits that were chosen for an NPU's speed would stop correct work here, so they have no effect.
aclError aclrtSetOpWaitTimeout(uint32_t timeout) {
  (void)timeout;
  return fh_begin(__func__);
}

aclError aclrtSetOpExecuteTimeOut(uint32_t timeout) {
  (void)timeout;
  return fh_begin(__func__);
}
