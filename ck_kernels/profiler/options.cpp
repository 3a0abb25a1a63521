#include "options.hpp"

#include <charconv>
#include <stdexcept>

namespace ck_kernels::profiler {
namespace {

bool is_option(const std::string& word) { return word.rfind("--", 0) == 0; }

[[noreturn]] void refuse(const std::string& name, const std::string& complaint) {
    throw std::runtime_error("--" + name + " " + complaint);
}

} // namespace

Options::Options(char** begin, char** end) {
    while (begin != end) {
        const std::string word = *begin++;
        if (!is_option(word)) throw std::runtime_error("'" + word + "' is not an option; see --help");
        const size_t equals = word.find('=');
        const std::string name = word.substr(2, equals - 2);
        const std::string value = equals != word.npos                  ? word.substr(equals + 1)
                                  : begin != end && !is_option(*begin) ? *begin++
                                                                       : "";
        if (!given_.emplace(name, value).second) refuse(name, "is given twice");
    }
}

std::optional<std::string> Options::take(const std::string& name) {
    const auto found = given_.extract(name);
    return found ? std::optional(found.mapped()) : std::nullopt;
}

bool Options::flag(const std::string& name) {
    const auto value = take(name);
    if (value && !value->empty()) refuse(name, "takes no value");
    return value.has_value();
}

index_t Options::number(const std::string& name, std::optional<index_t> otherwise) {
    return numbers(name, 1, otherwise)[0];
}

std::vector<index_t> Options::numbers(const std::string& name, size_t count,
                                      std::optional<index_t> otherwise) {
    const auto text = take(name);
    if (!text && !otherwise) refuse(name, "is required");
    if (!text) return std::vector<index_t>(count, *otherwise);
    std::vector<index_t> values;
    const char* const end = text->data() + text->size();
    for (const char* at = text->data();; ++at) {
        const auto [stop, error] = std::from_chars(at, end, values.emplace_back());
        if (error != std::errc{} || (stop != end && *stop != 'x' && *stop != ',')) {
            refuse(name, "takes whole numbers below 2^31, not '" + *text + "'");
        }
        if ((at = stop) == end) break;
    }
    if (count && values.size() == 1) values.resize(count, index_t{values[0]});
    if (count && values.size() != count) {
        const std::string or_more = count > 1 ? " or " + std::to_string(count) : "";
        refuse(name, "takes one number" + or_more + ", not '" + *text + "'");
    }
    return values;
}

size_t Options::choice(const std::string& name, const std::vector<std::string>& choices) {
    const std::string text = take(name).value_or(choices[0]);
    std::string all;
    for (size_t position = 0; position < choices.size(); ++position) {
        if (choices[position] == text) return position;
        all += (position ? ", " : "") + choices[position];
    }
    refuse(name, "is one of " + all + ", not '" + text + "'");
}

void Options::refuse_the_rest() const {
    if (!given_.empty()) refuse(given_.begin()->first, "is not an option of this operation; see --help");
}

} // namespace ck_kernels::profiler
