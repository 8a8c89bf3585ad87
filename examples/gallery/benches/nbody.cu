// The benchmark's peer: the n-body kernel of kernels/src/nbody.rs, in CUDA C++.

constexpr int TILE = 256;

extern "C" __global__ __launch_bounds__(TILE) void step(
    float time, float softening, int count, const float4* __restrict__ bodies,
    float3* __restrict__ velocities, float4* __restrict__ moved) {
    __shared__ float4 tile[TILE];
    const float4 none = {0, 0, 0, 0};
    const int index = blockIdx.x * TILE + threadIdx.x;
    const float4 own = index < count ? bodies[index] : none;
    float3 sum = {0, 0, 0};
    for (int start = 0; start < count; start += TILE) {
        tile[threadIdx.x] = start + threadIdx.x < count ? bodies[start + threadIdx.x] : none;
        __syncthreads();
#pragma unroll 32
        for (int place = 0; place < TILE; place++) {
            const float4 other = tile[place];
            const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            const float inverse = rsqrtf(fmaf(z, z, fmaf(y, y, fmaf(x, x, softening))));
            const float pull = other.w * inverse * (inverse * inverse);
            sum = {fmaf(x, pull, sum.x), fmaf(y, pull, sum.y), fmaf(z, pull, sum.z)};
        }
        __syncthreads();
    }
    if (index < count) {
        float3 v = velocities[index];
        v = {v.x + sum.x * time, v.y + sum.y * time, v.z + sum.z * time};
        velocities[index] = v;
        moved[index] = {own.x + v.x * time, own.y + v.y * time, own.z + v.z * time, own.w};
    }
}
