// Compiled for both targets with no headers.
#define DEVICE __attribute__((device))
#ifdef __AMDGCN__
#define LANE __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()
#else
#define LANE __nvvm_read_ptx_sreg_tid_x()
#define GROUP __nvvm_read_ptx_sreg_ctaid_x()
#endif

struct Row {
  float weights[4];
  int kind;
};

extern "C" DEVICE float unknown(float);

extern "C" __attribute__((global)) void walk(const Row *rows, float *out, int *tickets, int count) {
  __attribute__((shared)) float tile[64];
  int lane = LANE, first = GROUP * count, found = 0;
  for (int i = 0; i < count; i++) {
    Row row = rows[first + i];
    switch (row.kind) {
    case 0:
      tile[lane] = __builtin_fmaf(row.weights[lane & 3], 2.0f, tile[i]);
      break;
    case 1:
      found = __atomic_fetch_add(tickets, 1, __ATOMIC_RELAXED);
      continue;
    case 7:
      tile[i] = unknown(row.weights[0]);
    }
    if (i == lane) {
      found = i;
      break;
    }
  }
  out[first + lane] = tile[found & 63];
}
