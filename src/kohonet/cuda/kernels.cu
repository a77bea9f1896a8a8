// What array functions cannot do without a rows x points x features array.
//
// A block of 16 x 16 threads holds 128 rows against 128 points, and each thread keeps 8 x 8 sums in
// registers. Distances are plain differences in float32: twice the arithmetic of a matrix product,
// but no digits are lost far from zero, and one loop serves both metrics and empty cells.

constexpr int THREADS = 256, TILE = 128;  // as in card.py
constexpr int SIDE = 16, OWN = TILE / SIDE, DEPTH = 16;
constexpr int OUTPUTS = 8;  // as in grids.py

typedef unsigned long long Key;  // a distance's bits and then a point's number, so keys sort by both
typedef float Tile[DEPTH][TILE + 4];  // transposed; the padding spreads a row over the banks
typedef float Sums[OWN][OWN];

// A thread's places in a tile are two runs of four, each of which is one load.
__device__ int place(int thread, int own) { return own / 4 * (TILE / 2) + thread * 4 + own % 4; }
__device__ long long own_row(int own) { return (long long)blockIdx.x * TILE + place(threadIdx.x / SIDE, own); }
__device__ int own_point(int own) { return blockIdx.y * TILE + place(threadIdx.x % SIDE, own); }

// Returns whether this thread met an empty cell.
__device__ bool fill(Tile tile, const float* lines, long long top, int count, int width, int left) {
    const int depth = threadIdx.x % DEPTH;
    bool gaps = false;
#pragma unroll
    for (int step = 0; step < TILE; step += THREADS / DEPTH) {
        const int line = step + threadIdx.x / DEPTH;
        const bool inside = top + line < count && left + depth < width;
        const float value = inside ? lines[(top + line) * width + left + depth] : 0.f;
        tile[depth][line] = value;
        gaps |= isnan(value);
    }
    return gaps;
}

template <bool MANHATTAN, bool GAPS>
__device__ __forceinline__ void add_gaps(Sums sums, const Tile rows, const Tile points, int depth) {
    for (int feature = 0; feature < depth; feature++) {
        float cells[OWN], weights[OWN];
#pragma unroll
        for (int own = 0; own < OWN; own++) {
            cells[own] = rows[feature][place(threadIdx.x / SIDE, own)];
            weights[own] = points[feature][place(threadIdx.x % SIDE, own)];
        }
#pragma unroll
        for (int pair = 0; pair < OWN * OWN; pair++) {
            float gap = fabsf(cells[pair / OWN] - weights[pair % OWN]);
            if (GAPS) gap = fmaxf(gap, 0.f);  // NaN becomes 0
            sums[pair / OWN][pair % OWN] += MANHATTAN ? gap : gap * gap;
        }
    }
}

// The Manhattan distances of this thread's pairs, or the squares of their Euclidean ones.
__device__ __forceinline__ void measure(
    Sums sums, const float* rows, const float* points, int n_rows, int n_points, int width, int manhattan
) {
    __shared__ __align__(16) Tile row_tile, point_tile;
    for (int left = 0; left < width; left += DEPTH) {
        fill(point_tile, points, blockIdx.y * TILE, n_points, width, left);
        const bool met = fill(row_tile, rows, (long long)blockIdx.x * TILE, n_rows, width, left);
        const bool gaps = __syncthreads_or(met);
        const int depth = min(DEPTH, width - left);
        if (manhattan && gaps) add_gaps<true, true>(sums, row_tile, point_tile, depth);
        else if (manhattan) add_gaps<true, false>(sums, row_tile, point_tile, depth);
        else if (gaps) add_gaps<false, true>(sums, row_tile, point_tile, depth);
        else add_gaps<false, false>(sums, row_tile, point_tile, depth);
        __syncthreads();
    }
}

// Lower each row's key to that of its nearest point, other than the one that `barred` names.
extern "C" __global__ void __launch_bounds__(THREADS, 2) nearest(
    const float* rows, const float* points, int n_rows, int n_points, int width, int manhattan,
    const int* barred, Key* keys
) {
    Sums sums = {};
    measure(sums, rows, points, n_rows, n_points, width, manhattan);
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        const bool inside = own_row(i) < n_rows;
        const int skipped = inside ? barred[own_row(i)] : -1;
        float least = __int_as_float(0x7f800000);  // infinity
        int winner = 0;
#pragma unroll
        for (int j = 0; j < OWN; j++) {
            const int point = own_point(j);
            if (point < n_points && point != skipped && sums[i][j] < least) {
                least = sums[i][j];
                winner = point;
            }
        }
        Key key = (Key)__float_as_uint(least) << 32 | winner;
        for (int lanes = SIDE / 2; lanes; lanes /= 2) key = min(key, __shfl_xor_sync(~0u, key, lanes));
        if (inside && threadIdx.x % SIDE == 0) atomicMin(keys + own_row(i), key);
    }
}

// exp(-distance) for the Manhattan distance, and 1 / (1 + distance^2) for the Euclidean.
extern "C" __global__ void __launch_bounds__(THREADS, 2) activate(
    const float* rows, const float* points, int n_rows, int n_points, int width, int manhattan,
    float* out
) {
    Sums sums = {};
    measure(sums, rows, points, n_rows, n_points, width, manhattan);
#pragma unroll
    for (int pair = 0; pair < OWN * OWN; pair++) {
        const int i = pair / OWN, j = pair % OWN;
        if (own_row(i) < n_rows && own_point(j) < n_points)
            out[own_row(i) * n_points + own_point(j)] = manhattan ? expf(-sums[i][j]) : 1 / (1 + sums[i][j]);
    }
}

// Add up the grids' values at each row's cells. A thread has one row and a few outputs.
extern "C" __global__ void look_up(
    const float* columns, const int* features, const float* cuts, const float* values,
    int n_rows, int n_grids, int n_cuts, int n_outputs, float* out
) {
    const long long row = (long long)blockIdx.x * THREADS + threadIdx.x;
    const int first = blockIdx.y * OUTPUTS, count = min(OUTPUTS, n_outputs - first);
    if (row >= n_rows) return;
    float sums[OUTPUTS] = {};
    for (int grid = 0; grid < n_grids; grid++) {
        int cell = 0;
        for (int bit = 0, at = grid * n_cuts; bit < n_cuts; bit++, at++)
            cell |= (columns[(long long)features[at] * n_rows + row] > cuts[at]) << bit;
#pragma unroll
        for (int own = 0; own < OUTPUTS; own++)
            if (own < count) sums[own] += values[((long long)(grid * n_outputs + first + own) << n_cuts) + cell];
    }
#pragma unroll
    for (int own = 0; own < OUTPUTS; own++)
        if (own < count) out[row * n_outputs + first + own] = sums[own];
}
