// Finds the prebuilt instances of an operation. Include that operation's header from this folder.
#pragma once

#include <type_traits>
#include <vector>

#include "ck_kernels/device/device_operation.hpp"

namespace ck_kernels {

// The instances live as long as the program, so the list owns nothing.
template <typename Operation>
using InstanceList = std::vector<const Operation*>;

template <typename Implementation, typename Operation>
void add_instance(InstanceList<Operation>& instances) {
    static const Implementation instance{};
    instances.push_back(&instance);
}

// Calls those of the add_*_instances functions that take this operation's list, and links only those.
template <auto... Functions>
struct InstanceAdders {
    template <typename Operation>
    static void add(InstanceList<Operation>& instances) {
        (add_if_suited<Functions>(instances), ...);
    }

private:
    template <auto Function, typename List>
    static void add_if_suited([[maybe_unused]] List& instances) {
        if constexpr (std::is_invocable_v<decltype(Function), List&>) Function(instances);
    }
};

// Each operation's header specialises this, as an InstanceAdders.
template <typename Operation>
struct InstanceFactory;

// The matrix-core instances have never been run on AMD hardware, so they are offered only on request.
enum class MatrixCores { Exclude, Include };

// The prebuilt instances. Empty for a type or a layout that this build's set leaves out.
template <typename Operation>
InstanceList<Operation> get_instances(MatrixCores matrix_cores = MatrixCores::Exclude) {
    InstanceList<Operation> all, offered;
    InstanceFactory<Operation>::add(all);
    for (const Operation* instance : all) {
        if (matrix_cores == MatrixCores::Include || !instance->info().matrix_cores)
            offered.push_back(instance);
    }
    return offered;
}

template <typename Operation>
struct Offer {
    InstanceList<Operation> instances;
    Status status; // Why there is none.
};

// The instances that accept the problem: the 32-bit ones or, where those reject it, the large-tensor ones.
template <typename Operation>
Offer<Operation> find_instances(const typename Operation::Problem& problem,
                                MatrixCores matrix_cores = MatrixCores::Exclude) {
    const InstanceList<Operation> all = get_instances<Operation>(matrix_cores);
    Offer<Operation> offer{
        {},
        check_supported().and_also(Status::failure("this build has no instance for that type and layout"))};
    for (const bool large : {false, true}) {
        // Backwards, so that the reason which stays is that of the first instance, the most general.
        for (auto each = all.rbegin(); each != all.rend(); ++each) {
            if ((*each)->info().large_tensors != large) continue;
            offer.status = (*each)->check(problem);
            if (offer.status.ok()) offer.instances.insert(offer.instances.begin(), *each);
        }
        if (!offer.instances.empty()) return {offer.instances, Status::success()};
    }
    return offer;
}

} // namespace ck_kernels
