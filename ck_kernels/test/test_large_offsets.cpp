// Offsets past 2^31 and 2^32 elements, in tensors that are nearly all untouched zeros.
#include "ck_kernels/device/impl/device_batched_gemm_tiled.hpp"
#include "ck_kernels/device/impl/device_gemm_tiled.hpp"
#include "ck_kernels/instances/grouped_conv.hpp"
#include "harness.hpp"

using namespace ck_kernels;
using namespace ck_kernels::test;

// The factory must offer only large-tensor instances, and at least one.
template <typename Operation>
static InstanceList<Operation> large_instances(const typename Operation::Problem& problem) {
    const auto offer = find_instances<Operation>(problem);
    require_ok(offer.status);
    for (const Operation* instance : get_instances<Operation>()) {
        if (!instance->info().large_tensors) require_rejected(instance->check(problem), "2 GiB");
    }
    for (const Operation* instance : offer.instances)
        require(instance->info().large_tensors, "it is for large tensors");
    return offer.instances;
}

// `size` is 4 for the vector loads, and 5 for the others. The last row starts past 2^32.
static void test_gemm(index_t size) {
    const index_t stride = 1'500'000'000;
    const long_index_t last = long_index_t{stride} * (size - 1) + size - 1;
    float *a = zeros(last + 1), *b = zeros(last + 1), *c = zeros(last + 1);
    a[last] = 3, b[last] = 5;
    const GemmProblem problem{size, size, size, stride, stride, stride};
    require_rejected(DeviceGemmTiled<float, Row, Row>().check(problem), "2 GiB");
    require_ok(DeviceGemmTiled<float, Row, Row, SmallTile, true>().run({problem, a, b, c}));
    require(c[last] == 15, "the last element of C is the product of the last of A and B");

    const long_index_t batch_stride = last - 1;
    const BatchedGemmProblem batched{{1, 1, 1, 1, 1, 1}, 2, last, last, batch_stride};
    require_rejected(DeviceBatchedGemmTiled<float>().check(batched), "2 GiB");
    require_ok(DeviceBatchedGemmTiled<float, Row, Row, SmallTile, true>().run({batched, a, b, c}));
    require(c[batch_stride] == 15, "the second batch is the product of the second batches");
}

// A 2 x 2 filter with one step across the image, so that the last of four windows ends at its last pixel.
static void test_conv(index_t channels) {
    const index_t side = 23'200, step = side - 2;
    const ConvProblem<2> problem{1,      1,      channels, channels, {side, side}, {2, 2}, {step, step},
                                 {1, 1}, {0, 0}, {0, 0}};
    require(problem.input_size() > long_index_t{1} << 32, "the input has more than 2^32 elements");
    float *x = zeros(problem.input_size()), *w = zeros(problem.weight_size()),
          *y = zeros(problem.output_size());
    float &last_x = x[problem.input_size() - 1], &last_w = w[problem.weight_size() - 1],
          &last_y = y[problem.output_size() - 1];

    for (const auto* forward : large_instances<DeviceConvForward<float, 2>>(problem)) {
        last_x = 3, last_w = 5, last_y = 0;
        require_ok(forward->run({problem, x, w, y}));
        require(last_y == 15, "forward reads the last input");
    }
    for (const auto* backward : large_instances<DeviceConvBackwardWeight<float, 2>>({problem, 1})) {
        last_x = 3, last_w = 0, last_y = 7;
        require_ok(backward->run({{problem, 1}, y, x, w, nullptr, 0}));
        require(last_w == 21, "backward weight reads the last input");
    }
    emulator::run_only_last_workgroups(2);
    for (const auto* backward : large_instances<DeviceConvBackwardData<float, 2>>(problem)) {
        last_x = 0, last_w = 5, last_y = 7;
        require_ok(backward->run({problem, y, w, x}));
        require(last_x == 35, "backward data writes the last input");
    }

    // With a step of one, the output is as large.
    const ConvProblem<2> dense{1,      1,      channels, channels, {20'000, 20'000},
                               {1, 1}, {1, 1}, {1, 1},   {0, 0},   {0, 0}};
    require(dense.output_size() > long_index_t{1} << 31, "the output has more than 2^31 elements");
    const long_index_t last = dense.output_size() - 1;
    x = zeros(last + 1), y = zeros(last + 1), w[dense.weight_size() - 1] = 5;
    for (const auto* forward : large_instances<DeviceConvForward<float, 2>>(dense)) {
        x[last] = 3, y[last] = 0;
        require_ok(forward->run({dense, x, w, y}));
        require(y[last] == 15, "forward writes the last output");
    }
    for (const auto* backward : large_instances<DeviceConvBackwardData<float, 2>>(dense)) {
        x[last] = 0, y[last] = 7;
        require_ok(backward->run({dense, y, w, x}));
        require(x[last] == 35, "backward data reads the last output");
    }

    // With a stride of two, backward data goes by residue class, and the last class has the last pixel.
    const ConvProblem<2> halved{1,      1,      channels, channels, {side, side},
                                {2, 2}, {2, 2}, {1, 1},   {0, 0},   {0, 0}};
    x = zeros(halved.input_size()), w[halved.weight_size() - 1] = 5;
    for (const auto* backward : large_instances<DeviceConvBackwardData<float, 2>>(halved)) {
        x[halved.input_size() - 1] = 0, y[halved.output_size() - 1] = 7;
        require_ok(backward->run({halved, y, w, x}));
        require(x[halved.input_size() - 1] == 35, "backward data writes the last input of the last class");
    }
    emulator::run_only_last_workgroups(INT32_MAX);
}

// One pixel and a 1 x 1 filter, so that the weights are the large tensor. Only the last tile is computed.
static void test_weights(index_t groups, index_t inputs, index_t outputs) {
    const ConvProblem<2> problem{1, groups, inputs, outputs, {1, 1}, {1, 1}, {1, 1}, {1, 1}, {0, 0}, {0, 0}};
    require(problem.weight_size() > long_index_t{1} << 32, "the weights have more than 2^32 elements");
    float *x = zeros(problem.input_size()), *w = zeros(problem.weight_size()),
          *y = zeros(problem.output_size());
    float &last_x = x[problem.input_size() - 1], &last_w = w[problem.weight_size() - 1],
          &last_y = y[problem.output_size() - 1];

    emulator::run_only_last_workgroups(1);
    // A direction that sums over millions of channels would take too long.
    for (const auto* forward : large_instances<DeviceConvForward<float, 2>>(problem)) {
        if (inputs > outputs) break;
        last_x = 3, last_w = 5, last_y = 0;
        require_ok(forward->run({problem, x, w, y}));
        require(last_y == 15, "forward reads the last weight");
    }
    for (const auto* backward : large_instances<DeviceConvBackwardData<float, 2>>(problem)) {
        if (outputs > inputs) break;
        last_x = 0, last_w = 5, last_y = 7;
        require_ok(backward->run({problem, y, w, x}));
        require(last_x == 35, "backward data reads the last weight");
    }
    for (const auto* backward : large_instances<DeviceConvBackwardWeight<float, 2>>({problem, 1})) {
        last_x = 3, last_w = 0, last_y = 7;
        require_ok(backward->run({{problem, 1}, y, x, w, nullptr, 0}));
        require(last_w == 21, "backward weight writes the last weight");
    }
    emulator::run_only_last_workgroups(INT32_MAX);
}

int main() {
    for (const index_t size : {4, 5}) {
        test_gemm(size);
        test_conv(size + 4);
        const index_t few = size + 16, many = 250'000'000;
        test_weights(many / few, few, few);
        test_weights(1, many, few);
        test_weights(1, few, many);
    }
}
