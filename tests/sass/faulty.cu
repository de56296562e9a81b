// Breaks each rule of scripts/sass-check.sh. It is built without line info, and never run.
__global__ void tensor_without_cores(float* x) { x[threadIdx.x] *= 2; }

__global__ void weight_gradient(float* x) { x[threadIdx.x] *= 3; }

__global__ void indexes_registers(float* x, int i) {
  float values[64] = {};
  for (int k = 0; k < i; ++k) values[k] = x[k];
  x[0] = values[i];
}

__global__ void adds_in_global_memory(float* x) { atomicAdd(x, x[threadIdx.x]); }

__global__ void adds_in_shared_memory(float* x) {
  __shared__ float sum;
  x[threadIdx.x] = atomicAdd(&sum, x[threadIdx.x]);
}
