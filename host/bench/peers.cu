// CUB and Thrust as benchmark peers. Compiled once for each element type, with -DELEMENT=f32 and so on.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/sequence.h>
#include <thrust/tabulate.h>

template <class E, class S> struct Types { using Element = E; using Sum = S; };
using f16 = Types<__half, float>;
using bf16 = Types<__nv_bfloat16, float>;
using f32 = Types<float, float>;
using f64 = Types<double, double>;
using i32 = Types<int32_t, int64_t>;
using u32 = Types<uint32_t, uint64_t>;
using i64 = Types<int64_t, int64_t>;
using u64 = Types<uint64_t, uint64_t>;
using Element = ELEMENT::Element;
using Sum = ELEMENT::Sum;

// CUB's tunings are keyed on `plus<>`, so that is used wherever no widening is needed.
using Plus = cuda::std::plus<std::conditional_t<std::is_same_v<Element, Sum>, void, Sum>>;

// Mirrors `Arguments` in cub.rs.
struct Arguments {
    const Element *x, *y;
    void *out, *spare, *scratch;
    size_t scratch_bytes;
    cudaStream_t stream;
    int rows, columns;
};

struct Product {
    const Element *x, *y;
    __host__ __device__ Sum operator()(int i) const { return Sum(x[i]) * Sum(y[i]); }
};
struct Multiple {
    int step;
    __host__ __device__ int operator()(int i) const { return i * step; }
};
struct Transposed {
    const Element *x;
    int rows, columns;
    __host__ __device__ Element operator()(int i) const { return x[i % rows * columns + i / rows]; }
};
template <class F> auto of_index(F function) {
    return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), function);
}
template <class Input> int sum_segments(Arguments a, Input input, int count, int len) {
    auto starts = of_index(Multiple{len});
    return cub::DeviceSegmentedReduce::Reduce(a.scratch, a.scratch_bytes, input, (Sum *)a.out, count,
                                              starts, starts + 1, Plus{}, Sum{}, a.stream);
}
template <class E> void sequence(Arguments a, E *out) {
    auto policy = thrust::cuda::par_nosync.on(a.stream);
    if constexpr (sizeof(E) == 2) thrust::tabulate(policy, out, out + a.columns, Multiple{1});
    else thrust::sequence(policy, out, out + a.columns);
}
template <class E> int inclusive_scan(Arguments a, const E *x) {
    if constexpr (std::is_same_v<E, Sum>)
        return cub::DeviceScan::InclusiveSum(a.scratch, a.scratch_bytes, x, (Sum *)a.out, a.columns, a.stream);
    else
        return cub::DeviceScan::InclusiveScanInit(a.scratch, a.scratch_bytes, x, (Sum *)a.out, Plus{}, Sum{}, a.columns, a.stream);
}

#define PEER(name, ...) extern "C" int peer_##name(Arguments a) { return __VA_ARGS__; }
#define CUB(name, algorithm, ...) PEER(name, cub::algorithm(a.scratch, a.scratch_bytes, __VA_ARGS__, a.stream))

PEER(fill, sequence(a, (Element *)a.out), cudaGetLastError())
PEER(fill_with, thrust::fill_n(thrust::cuda::par_nosync.on(a.stream), (Element *)a.out, a.columns, Element(1)), cudaGetLastError())
CUB(sum, DeviceReduce::Reduce, a.x, (Sum *)a.out, a.columns, Plus{}, Sum{})
CUB(dot, DeviceReduce::Reduce, of_index(Product{a.x, a.y}), (Sum *)a.out, a.columns, Plus{}, Sum{})
CUB(min, DeviceReduce::Min, a.x, (Element *)a.out, a.columns)
CUB(max, DeviceReduce::Max, a.x, (Element *)a.out, a.columns)
CUB(argmin, DeviceReduce::ArgMin, a.x, (Element *)a.spare, (int64_t *)a.out, a.columns)
CUB(argmax, DeviceReduce::ArgMax, a.x, (Element *)a.spare, (int64_t *)a.out, a.columns)
PEER(scan, inclusive_scan(a, a.x))
CUB(exclusive_scan, DeviceScan::ExclusiveScan, a.x, (Sum *)a.out, Plus{}, Sum{}, a.columns)
PEER(sum_rows, sum_segments(a, a.x, a.rows, a.columns))
PEER(sum_columns, sum_segments(a, of_index(Transposed{a.x, a.rows, a.columns}), a.columns, a.rows))
CUB(max_rows, DeviceSegmentedReduce::Max, a.x, (Element *)a.out, a.rows, of_index(Multiple{a.columns}), of_index(Multiple{a.columns}) + 1)
