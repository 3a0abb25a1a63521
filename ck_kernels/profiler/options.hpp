// The command line, as --name value or --name=value. A bad one is thrown, as runtime_error.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ck_kernels/core/types.hpp"

namespace ck_kernels::profiler {

// Each option is taken once, so that what is left over is known to be a mistake.
class Options {
public:
    Options(char** begin, char** end);

    bool flag(const std::string& name);
    index_t number(const std::string& name, std::optional<index_t> otherwise = std::nullopt);
    // Separated by x or commas. With a `count`, one number stands for that many.
    std::vector<index_t> numbers(const std::string& name, size_t count = 0,
                                 std::optional<index_t> otherwise = std::nullopt);
    // The position of the choice among `choices`. The first is the default.
    size_t choice(const std::string& name, const std::vector<std::string>& choices);
    bool has(const std::string& name) const { return given_.count(name) != 0; }
    void refuse_the_rest() const;

private:
    std::optional<std::string> take(const std::string& name);

    std::map<std::string, std::string> given_;
};

} // namespace ck_kernels::profiler
