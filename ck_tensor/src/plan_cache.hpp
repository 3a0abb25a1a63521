// The kernel that was chosen for each problem. Threads may share one.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "ck_tensor/types.h"

namespace ck_tensor {

class PlanCache {
public:
    struct Entry {
        std::string kernel;
        bool timed;
    };

    // A hit, if there is an entry and `take` accepts it.
    bool find(const std::string& signature, const std::function<bool(const Entry&)>& take);
    void store(const std::string& signature, Entry entry);
    ck_tensor_cache_counts counts() const;

    void read(const char* path);
    void write(const char* path) const;

private:
    using Entries = std::map<uint64_t, Entry>;

    static Entries parse(const std::string& text, const char* path);
    void trim(uint64_t spared);

    mutable std::mutex mutex_;
    Entries entries_;
    uint64_t hits_ = 0, misses_ = 0;
};

} // namespace ck_tensor
