#include "profile.hpp"

#include <stdio.h>

#include <optional>
#include <stdexcept>

#include "device.hpp"

namespace ck_kernels::profiler {
namespace {

std::string name_of(const InstanceInfo& info) {
    char name[100];
    snprintf(name, sizeof name, "%s/%s/%dx%dx%d/%s", info.algorithm, info.matrix_cores ? "mfma" : "fma",
             info.tile_m, info.tile_n, info.tile_k, info.large_tensors ? "64-bit" : "32-bit");
    return name;
}

struct HostCopy {
    HostCopy(Tensor on_device, const DeviceMemory& memory) : storage(on_device.bytes()), tensor(on_device) {
        memory.copy_to_host(tensor.data = storage.data());
    }

    std::vector<char> storage;
    Tensor tensor;
};

// The operands on the device, and the reference where the settings want it.
class Bench {
public:
    Bench(const Settings& settings, const Workload& workload)
        : settings_(settings), workload_(workload), a_(workload.a.bytes()), b_(workload.b.bytes()),
          c_(workload.c.bytes()) {
        workload_.a.data = a_.data();
        workload_.b.data = b_.data();
        workload_.c.data = c_.data();
        fill_operand(workload_.a, settings.data, 1);
        fill_operand(workload_.b, settings.data, 2);
        if (settings.verification == Verification::Host) compute_on_host();
        if (settings.verification == Verification::Device) {
            on_device_.emplace(sizeof(float) * workload.c.size);
            compute_reference(workload_, static_cast<float*>(on_device_->data()));
        }
    }

    // Prints the rest of the candidate's line. Returns its time, or nothing if its result is wrong.
    std::optional<double> measure(const Candidate& candidate) const {
        const DeviceMemory workspace(candidate.workspace_bytes);
        const auto run = [&](index_t times) {
            const Memory memory{a_.data(), b_.data(), c_.data(), workspace.data(), candidate.workspace_bytes};
            return milliseconds([&] {
                while (times--) require(candidate.run(memory), name_of(candidate.info));
            });
        };
        fill_with_nan(workload_.c);
        if (candidate.workspace_bytes) {
            fill_with_nan(
                {DataType::F32, static_cast<long_index_t>(candidate.workspace_bytes / 4), workspace.data()});
        }
        double time = run(1);
        const std::optional<Comparison> found = verify();
        if (settings_.repeat) time = run(settings_.repeat) / settings_.repeat;

        printf("%10.4f %9.3f  ", time, workload_.operations / time / 1e9);
        if (!found) {
            puts("not verified");
            return time;
        }
        printf("%s: %lld errors, largest %.3g%s\n", found->passed() ? "pass" : "FAIL",
               static_cast<long long>(found->errors), found->largest_error,
               found->all_zero() ? ", and the output is all zero" : "");
        return found->passed() ? std::optional(time) : std::nullopt;
    }

private:
    void compute_on_host() {
        const HostCopy a(workload_.a, a_), b(workload_.b, b_);
        Workload workload = workload_;
        workload.a = a.tensor;
        workload.b = b.tensor;
        on_host_.resize(workload.c.size);
        for (long_index_t index = 0; index < workload.c.size; ++index)
            on_host_[index] = workload.expected(index);
    }

    std::optional<Comparison> verify() const {
        const Tolerance tolerance = Tolerance::of(workload_, settings_.data);
        if (on_device_) return compare(workload_.c, static_cast<const float*>(on_device_->data()), tolerance);
        if (on_host_.empty()) return std::nullopt;
        const HostCopy c(workload_.c, c_);
        Comparison found;
        for (long_index_t index = 0; index < c.tensor.size; ++index)
            found.add(c.tensor, index, on_host_[index], tolerance);
        return found;
    }

    const Settings& settings_;
    Workload workload_;
    DeviceMemory a_, b_, c_;
    std::vector<float> on_host_;
    std::optional<DeviceMemory> on_device_;
};

} // namespace

Settings::Settings(Options& options)
    : type(static_cast<DataType>(options.choice("type", {"f32", "f16", "bf16"}))),
      data(static_cast<Data>(options.choice("data", {"uniform", "integers"}))),
      verification(static_cast<Verification>(options.choice("verify", {"0", "1", "2"}))),
      repeat(options.number("repeat", 10)), list_only(options.flag("list")),
      large_tensors(options.flag("large-tensors")),
      matrix_cores(options.flag("matrix-cores") ? MatrixCores::Include : MatrixCores::Exclude) {
    if (repeat < 0) throw std::runtime_error("--repeat must not be negative");
}

bool profile(const Settings& settings, Workload workload, const std::vector<Candidate>& candidates) {
    if (candidates.empty()) {
        throw std::runtime_error(
            "this build has no instance for that type and layout; CK_KERNELS_FULL_SET builds all");
    }
    const auto runs = [](const Candidate& candidate) { return candidate.status.ok(); };
    const bool any = std::any_of(candidates.begin(), candidates.end(), runs);
    std::optional<Bench> bench;
    if (any && !settings.list_only) bench.emplace(settings, workload);

    printf("%-42s %10s %9s  %s\n", "instance", "ms", "TFLOP/s", "result");
    bool passed = true;
    std::optional<std::pair<double, std::string>> fastest;
    for (const Candidate& candidate : candidates) {
        printf("%-42s ", name_of(candidate.info).c_str());
        if (!runs(candidate) || !bench) {
            printf("%10s %9s  %s%s\n", "-", "-",
                   runs(candidate) ? "accepts it" : "not run: ", candidate.status.reason());
        } else if (const auto time = bench->measure(candidate)) {
            if (!fastest || *time < fastest->first) fastest = {*time, name_of(candidate.info)};
        } else {
            passed = false;
        }
        fflush(stdout);
    }
    if (!any) throw std::runtime_error("no instance accepts the problem");
    if (fastest) printf("Fastest: %s\n", fastest->second.c_str());
    return passed;
}

Command::Command(const char* name, const char* usage, bool (*run)(Options&))
    : name(name), usage(usage), run(run) {
    all().push_back(this);
}

std::vector<const Command*>& Command::all() {
    static std::vector<const Command*> commands;
    return commands;
}

} // namespace ck_kernels::profiler
