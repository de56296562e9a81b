// Preloaded into the peers. The wheel's MKL keeps its AVX-512 code for Intel's processors, and runs
// products at a third of the speed on others. These answers make it choose by instruction set.
int mkl_serv_intel_cpu(void) { return 1; }
int mkl_serv_intel_cpu_true(void) { return 1; }
