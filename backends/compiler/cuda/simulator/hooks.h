// The calls from a simulated kernel to the simulator. This text starts the shim, and so includes
// nothing and has no guard.

struct SimulatorHooks {
  struct Index {
    unsigned x, y, z;
  };

  Index thread, block, block_size;
  /// A site is the line of a barrier or a shuffle.
  void (*barrier)(int site);
  unsigned long long (*shuffle)(unsigned mask, unsigned long long bits, int lane, int site);
  void (*check_access)(const void* address, unsigned long bytes);
  void (*check_index)(long long index, long long count);
};
