// An unsupported argument is rejected with its reason, and the factory offers what it should.
#include "ck_kernels/instances/batched_gemm.hpp"
#include "ck_kernels/instances/gemm.hpp"
#include "ck_kernels/instances/grouped_conv.hpp"
#include "harness.hpp"

using namespace ck_kernels;
using namespace ck_kernels::test;

static void test_gemm(float* data) {
    const auto* gemm = get_instances<DeviceGemm<float, Row, Column>>()[0];
    require_rejected(gemm->check({0, 1, 1, 1, 1, 1}), "positive");
    require_rejected(gemm->check({2, 3, 4, 3, 4, 3}), "stride_a");
    require_rejected(gemm->check({2, 3, 4, 4, 3, 3}), "stride_b");
    require_rejected(gemm->check({4, 3, 4, 4, 4, 3, Column}), "stride_c");
    require_rejected(gemm->check({INT32_MAX, 1, 1, 1, 1, 1}), "2^31");
    require_ok(gemm->check({1 << 15, 1, 1 << 14, 1 << 14, 1 << 14, 1}));
    require_rejected(gemm->check({(1 << 15) + 1, 1, 1 << 14, 1 << 14, 1 << 14, 1}), "2 GiB");
    require_rejected(gemm->run({{1, 1, 1, 1, 1, 1}, data, nullptr, data}), "null");
    const auto* odd = reinterpret_cast<const float*>(reinterpret_cast<char*>(data) + 1);
    require_rejected(gemm->run({{1, 1, 1, 1, 1, 1}, odd, data, data}), "aligned");

    // Sizes that would allow vectors, at addresses that do not.
    for (index_t i = 0; i < 33; ++i) data[i] = static_cast<float>(i);
    require_ok(gemm->run({{4, 4, 4, 4, 4, 4}, data + 1, data + 17, data + 35}));
    require(data[35] == 1 * 17 + 2 * 18 + 3 * 19 + 4 * 20, "tensors need only their element's alignment");

    const auto* batched = get_instances<DeviceBatchedGemm<float, Row, Row>>()[0];
    const GemmProblem one{2, 2, 2, 2, 2, 2};
    require_ok(batched->check({one, 2, 4, 0, 4}));
    require_rejected(batched->check({one, 0, 4, 4, 4}), "batches");
    require_rejected(batched->check({one, 2, -4, 4, 4}), "negative");
    require_rejected(batched->check({one, 2, 4, 4, 3}), "batch_stride_c");
    require_rejected(batched->check({one, 3, INT64_MAX, 4, 4}), "address space");
    require_rejected(batched->check({one, 1 << 25, 0, 0, 4}), "too many tiles");
}

static void test_conv(float* data) {
    using Forward = DeviceConvForward<float, 2>;
    const ConvProblem<2> good{2, 1, 4, 4, {8, 8}, {3, 3}, {1, 1}, {1, 1}, {0, 0}, {0, 0}};
    const auto reason_when = [&](auto change) {
        ConvProblem<2> problem = good;
        change(problem);
        return find_instances<Forward>(problem).status;
    };
    require_rejected(reason_when([](auto& p) { p.groups = 0; }), "positive");
    require_rejected(reason_when([](auto& p) { p.stride[1] = 0; }), "strides");
    require_rejected(reason_when([](auto& p) { p.pad_after[0] = -1; }), "negative");
    require_rejected(reason_when([](auto& p) { p.dilation[0] = 4; }), "larger than the padded input");
    require_rejected(reason_when([](auto& p) { p.pad_before[0] = INT32_MAX; }), "2^30");
    require_rejected(reason_when([](auto& p) { p.batch = 1 << 25; }), "pixels");
    require_rejected(reason_when([](auto& p) { p.input_channels = 1 << 28; }), "channels times");

    for (const Forward* instance : find_instances<Forward>(good).instances) {
        require(!instance->info().large_tensors, "a small problem is offered no large-tensor instance");
        require(!instance->info().matrix_cores, "matrix cores are not offered unasked");
    }
    const size_t on_request =
        get_instances<Forward>(MatrixCores::Include).size() - get_instances<Forward>().size();
    require(on_request == CK_KERNELS_FULL_SET, "the full set has a matrix-core instance, on request");

    const auto* weight = get_instances<DeviceConvBackwardWeight<float, 2>>()[0];
    require_rejected(weight->check({good, 0}), "split_k");
    require(weight->workspace_bytes({good, 1}) == 0, "one split needs no workspace");
    const size_t bytes = weight->workspace_bytes({good, 2});
    require_rejected(weight->run({{good, 2}, data, data, data, data, bytes - 1}), "workspace");
}

int main() {
    float* data = zeros(64);
    test_gemm(data);
    test_conv(data);
}
