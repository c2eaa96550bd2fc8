// Boids and circles in CUDA, as a specialist would write them: a counting sort with CUB's scan, the
// payload moved into cell order, nine row spans, and each step replayed as one graph.
//
//   cub_peer boids|circles STATE SIDE STEPS OUT
//
// STATE and OUT are rows of float32: x, y, z, and for boids vx, vy, vz. OUT is the state after the
// first step. It prints the milliseconds of a step: the median for boids, and the mean for circles.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cub/device/device_scan.cuh>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <vector>

constexpr int BLOCK = 128;
constexpr float PI = 3.14159265f;

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

template <class T> static T *allocate(size_t count) {
    T *memory;
    check(cudaMalloc(&memory, std::max<size_t>(count, 1) * sizeof(T)));
    return memory;
}

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 xyz(float4 a) { return {a.x, a.y, a.z}; }

// A position's w holds its row, as an integer's bits.
struct State {
    float4 *positions, *velocities;
};

struct Grid {
    float origin, inverse_width;
    int side;

    __device__ int along(float x) const { return min(max(__float2int_rd((x - origin) * inverse_width), 0), side - 1); }
    __device__ int key(float4 p) const { return along(p.x) + side * (along(p.y) + side * along(p.z)); }
};

struct Boids {
    static constexpr float RADIUS = 1.2f;
    static constexpr bool HAS_VELOCITY = true;

    __device__ static bool push(float3 &sum, float3 d, float squared, float3 v, const float4 *other_velocity) {
        if (dot(d, v) <= 0) return false;
        sum = sum + (xyz(__ldg(other_velocity)) - v) * 1.5f + d * (3 - 9 * rsqrtf(squared));
        return true;
    }

    __device__ static void move(float3 &p, float3 &v, float3 a, float half) {
        float rho = hypotf(p.x, p.z), q = rho / half;
        a.y += (0.6f - 0.4f * q) * cosf(0.8f * PI * q);
        if (rho > 0.1f) a = a + float3{-p.z, 0, p.x} * (0.05f * (1 - cosf(0.625f * PI * q)) / rho);
        auto wall = [=](float x) { return (x >= 0 ? 2.f : -2.f) / fmaxf(half - fabsf(x), 1e-3f); };
        a = a - float3{wall(p.x), wall(p.y), wall(p.z)};
        if (fmaxf(fmaxf(fabsf(p.x), fabsf(p.y)), fabsf(p.z)) > half) a = p * (-200 * rsqrtf(dot(p, p)));
        float3 u = v + a * (1 / 60.f);
        float speed = sqrtf(dot(u, u));
        v = u * (fminf(fmaxf(speed, 2), 7) / speed);
        p = p + v * (1 / 60.f);
    }
};

struct Circles {
    static constexpr float RADIUS = 2;
    static constexpr bool HAS_VELOCITY = false;

    __device__ static bool push(float3 &sum, float3 d, float squared, float3, const float4 *) {
        float inverse = rsqrtf(squared);
        sum = sum + d * (0.05f * __sinf(-3.141f * squared * inverse) * inverse);
        return true;
    }

    __device__ static void move(float3 &p, float3 &, float3 mean, float) { p = p + mean; }
};

__global__ void tally(int count, Grid grid, const float4 *positions, int *starts, int *ranks) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < count) ranks[i] = atomicAdd(&starts[grid.key(positions[i])], 1);
}

template <class Model>
__global__ void reorder(int count, Grid grid, State state, const int *starts, const int *ranks, State sorted) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= count) return;
    float4 p = state.positions[i];
    int slot = starts[grid.key(p)] + ranks[i];
    sorted.positions[slot] = p;
    if (Model::HAS_VELOCITY) sorted.velocities[slot] = state.velocities[i];
}

template <class Model>
__global__ void interact(int count, Grid grid, State sorted, const int *__restrict__ starts, float half, State state) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= count) return;
    float4 me = sorted.positions[i];
    float3 p = xyz(me), v = Model::HAS_VELOCITY ? xyz(sorted.velocities[i]) : float3{}, sum{};
    int x = grid.along(p.x), y = grid.along(p.y), z = grid.along(p.z), neighbors = 0;
    for (int layer = max(z - 1, 0); layer < min(z + 2, grid.side); layer++) {
        for (int line = max(y - 1, 0); line < min(y + 2, grid.side); line++) {
            const int *row = starts + grid.side * (line + grid.side * layer);
            for (int j = row[max(x - 1, 0)], end = row[min(x + 2, grid.side)]; j < end; j++) {
                float3 d = xyz(__ldg(sorted.positions + j)) - p;
                float squared = dot(d, d);
                if (squared < Model::RADIUS * Model::RADIUS && squared > 0)
                    neighbors += Model::push(sum, d, squared, v, sorted.velocities + j);
            }
        }
    }
    Model::move(p, v, sum * (1.f / max(neighbors, 1)), half);
    state.positions[i] = {p.x, p.y, p.z, me.w};
    if (Model::HAS_VELOCITY) state.velocities[i] = {v.x, v.y, v.z, 0};
}

// Returns the milliseconds of each step after the first. The cube is centred on the origin.
template <class Model> static std::vector<double> run(const char *in, float side, int steps, const char *out) {
    constexpr size_t COLUMNS = Model::HAS_VELOCITY ? 6 : 3;
    std::vector<float> rows(std::filesystem::file_size(in) / sizeof(float));
    std::ifstream(in, std::ios::binary).read(reinterpret_cast<char *>(rows.data()), rows.size() * sizeof(float));
    int count = rows.size() / COLUMNS, blocks = (count + BLOCK - 1) / BLOCK;
    std::vector<float4> positions(count), velocities(count);
    for (int i = 0; i < count; i++) {
        std::memcpy(&positions[i], &rows[i * COLUMNS], 12);
        std::memcpy(&positions[i].w, &i, 4);
        if (Model::HAS_VELOCITY) std::memcpy(&velocities[i], &rows[i * COLUMNS + 3], 12);
    }

    int cells_a_side = int(side / Model::RADIUS) + 2, keys = cells_a_side * cells_a_side * cells_a_side + 1;
    Grid grid{-Model::RADIUS * cells_a_side / 2, 1 / Model::RADIUS, cells_a_side};
    State state{allocate<float4>(count), allocate<float4>(count)}, sorted{allocate<float4>(count), allocate<float4>(count)};
    int *starts = allocate<int>(keys), *ranks = allocate<int>(count);
    size_t scan_bytes = 0, bytes = count * sizeof(float4);
    check(cub::DeviceScan::ExclusiveSum(nullptr, scan_bytes, starts, starts, keys));
    char *scan_room = allocate<char>(scan_bytes);
    check(cudaMemcpy(state.positions, positions.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(state.velocities, velocities.data(), bytes, cudaMemcpyHostToDevice));

    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t step;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    check(cudaMemsetAsync(starts, 0, keys * sizeof(int), stream));
    tally<<<blocks, BLOCK, 0, stream>>>(count, grid, state.positions, starts, ranks);
    check(cub::DeviceScan::ExclusiveSum(scan_room, scan_bytes, starts, starts, keys, stream));
    reorder<Model><<<blocks, BLOCK, 0, stream>>>(count, grid, state, starts, ranks, sorted);
    interact<Model><<<blocks, BLOCK, 0, stream>>>(count, grid, sorted, starts, side / 2, state);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&step, graph, 0));
    auto ms_per_step = [&](int batch) {
        auto began = std::chrono::steady_clock::now();
        for (int i = 0; i < batch; i++) check(cudaGraphLaunch(step, stream));
        check(cudaStreamSynchronize(stream));
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count() / batch;
    };

    ms_per_step(1);
    check(cudaMemcpy(positions.data(), state.positions, bytes, cudaMemcpyDeviceToHost));
    check(cudaMemcpy(velocities.data(), state.velocities, bytes, cudaMemcpyDeviceToHost));
    for (int i = 0, row; i < count; i++) {
        std::memcpy(&row, &positions[i].w, 4);
        std::memcpy(&rows[row * COLUMNS], &positions[i], 12);
        if (Model::HAS_VELOCITY) std::memcpy(&rows[row * COLUMNS + 3], &velocities[i], 12);
    }
    std::ofstream(out, std::ios::binary).write(reinterpret_cast<char *>(rows.data()), rows.size() * sizeof(float));

    // Several steps to a wait, as teem is timed.
    std::vector<double> times(5);
    std::generate(times.begin(), times.end(), [&] { return ms_per_step(std::max(1, steps / 5)); });
    return times;
}

int main(int argc, char **argv) {
    if (argc != 6 || std::atoi(argv[4]) < 1) {
        std::fprintf(stderr, "usage: cub_peer boids|circles STATE SIDE STEPS OUT\n");
        return 2;
    }
    bool is_boids = std::strcmp(argv[1], "boids") == 0;
    auto times = (is_boids ? run<Boids> : run<Circles>)(argv[2], std::atof(argv[3]), std::atoi(argv[4]), argv[5]);
    std::sort(times.begin(), times.end());
    std::printf("%.4f\n", is_boids ? times[times.size() / 2] : std::accumulate(times.begin(), times.end(), 0.0) / times.size());
}
