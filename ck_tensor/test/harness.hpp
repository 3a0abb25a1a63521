// Assertions, and owners for the API's objects. A failed assertion ends the program.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <memory>
#include <string>
#include <vector>

#include "ck_tensor/ck_tensor.h"

inline constexpr ck_tensor_unary same = CK_TENSOR_IDENTITY;

inline void require(bool condition, const std::string& claim) {
    if (condition) return;
    fprintf(stderr, "not true: %s\n", claim.c_str());
    exit(1);
}

inline void require_ok(ck_tensor_status status) {
    require(status == CK_TENSOR_SUCCESS, std::string("success, and not ") + ck_tensor_status_name(status));
}

template <typename Object>
using Owned = std::unique_ptr<Object, ck_tensor_status (*)(Object*)>;
using Handle = Owned<ck_tensor_handle>;
using Descriptor = Owned<ck_tensor_descriptor>;
using Operation = Owned<ck_tensor_operation>;
using Preference = Owned<ck_tensor_preference>;
using Plan = Owned<ck_tensor_plan>;

template <typename Object, typename Create, typename... Arguments>
Owned<Object> own(ck_tensor_status (*destroy)(Object*), Create create, Arguments... arguments) {
    Object* object = nullptr;
    require_ok(create(arguments..., &object));
    return {object, destroy};
}

inline Handle new_handle() { return own(ck_tensor_destroy_handle, ck_tensor_create_handle); }

// With a letter for each mode. No strides give the default ones.
inline Descriptor describe(const std::string& letters, const std::vector<int64_t>& lengths,
                           const std::vector<int64_t>& strides = {}, ck_tensor_type type = CK_TENSOR_F32) {
    const std::vector<int32_t> modes(letters.begin(), letters.end());
    return own(ck_tensor_destroy_descriptor, ck_tensor_create_descriptor, type,
               static_cast<int32_t>(modes.size()), modes.data(), lengths.data(),
               strides.empty() ? nullptr : strides.data());
}

template <typename Create, typename... Arguments>
Operation operation_of(Create create, Arguments... arguments) {
    return own(ck_tensor_destroy_operation, create, arguments...);
}

inline Operation transpose(int64_t rows, int64_t columns) {
    return operation_of(ck_tensor_create_permutation, describe("ij", {rows, columns}).get(), same,
                        describe("ji", {columns, rows}).get());
}

inline Preference prefer(ck_tensor_choice choice, int32_t candidate = -1) {
    Preference preference = own(ck_tensor_destroy_preference, ck_tensor_create_preference, choice);
    require_ok(ck_tensor_prefer_candidate(preference.get(), candidate));
    return preference;
}

inline Plan plan_of(const Handle& handle, const Operation& operation,
                    const Preference& preference = prefer(CK_TENSOR_BY_RULE), size_t limit = SIZE_MAX) {
    return own(ck_tensor_destroy_plan, ck_tensor_create_plan, handle.get(), operation.get(), preference.get(),
               limit);
}

inline std::string kernel_of(const Plan& plan) {
    const char* name = nullptr;
    require_ok(ck_tensor_get_plan_kernel(plan.get(), &name));
    return name;
}

inline size_t workspace_of(const Plan& plan) {
    size_t bytes = 0;
    require_ok(ck_tensor_get_plan_workspace(plan.get(), &bytes));
    return bytes;
}

inline ck_tensor_cache_counts counts_of(const Handle& handle) {
    ck_tensor_cache_counts counts{};
    require_ok(ck_tensor_get_cache_counts(handle.get(), &counts));
    return counts;
}

inline void require_counts(const Handle& handle, uint64_t entries, uint64_t hits, uint64_t misses,
                           const std::string& claim) {
    const ck_tensor_cache_counts counts = counts_of(handle);
    require(counts.entries == entries && counts.hits == hits && counts.misses == misses, claim);
}

// What the library has logged, once capture_log has been called.
inline std::string logged;

inline void capture_log() {
    const auto sink = [](ck_tensor_log_level, const char* call, const char* message, void* text) {
        static_cast<std::string*>(text)->append(call).append(": ").append(message).append("\n");
    };
    require_ok(ck_tensor_set_log_sink(sink, &logged));
}

inline void require_refused(ck_tensor_status status, const std::string& part_of_reason,
                            ck_tensor_status expected = CK_TENSOR_INVALID_ARGUMENT) {
    require(status == expected && logged.find(part_of_reason) != std::string::npos,
            "refused for '" + part_of_reason + "'. It gave " + ck_tensor_status_name(status) +
                ", and logged " + logged);
    logged.clear();
}
