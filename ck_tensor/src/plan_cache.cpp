// The file is text: the heading, "HASH rule|timed KERNEL" for each entry, then "checksum HASH" of all before
// it.
#include "plan_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <system_error>

#include "log.hpp"

namespace ck_tensor {
namespace {

constexpr std::string_view heading = "ck_tensor plan cache 1\n";
constexpr size_t most_entries = 65536, longest_line = 256, hash_digits = 16;

// FNV-1a. std::hash differs between standard libraries.
uint64_t hash(std::string_view text) {
    uint64_t value = 0xcbf29ce484222325u;
    for (const unsigned char byte : text) value = (value ^ byte) * 0x100000001b3u;
    return value;
}

std::string hex(uint64_t value) {
    char digits[hash_digits + 1];
    std::snprintf(digits, sizeof digits, "%016" PRIx64, value);
    return digits;
}

std::string checksum_line(std::string_view body) { return "checksum " + hex(hash(body)) + "\n"; }

bool remove_prefix(std::string_view& text, std::string_view prefix) {
    if (text.substr(0, prefix.size()) != prefix) return false;
    text.remove_prefix(prefix.size());
    return true;
}

[[noreturn]] void fail_io(const char* doing, const char* path, int error) {
    fail(CK_TENSOR_IO_ERROR, "cannot %s %s: %s", doing, path, std::generic_category().message(error).c_str());
}

// Opening a pipe would wait forever, and renaming over a device would remove it.
void refuse_special_file(const char* path) {
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        fail(CK_TENSOR_IO_ERROR, "%s is not a plain file", path);
}

std::string read_file(const char* path) {
    refuse_special_file(path);
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path, "rbe"), std::fclose);
    if (!file) fail_io("read", path, errno);
    std::string text;
    char block[4096];
    while (const size_t count = std::fread(block, 1, sizeof block, file.get())) {
        if (text.append(block, count).size() > (most_entries + 2) * longest_line)
            fail(CK_TENSOR_BAD_FILE, "%s is too large to be a plan cache", path);
    }
    if (std::ferror(file.get())) fail_io("read", path, errno);
    return text;
}

// An editor or a checkout may add a byte order mark and carriage returns, which change no entry.
std::string as_written(std::string_view text) {
    remove_prefix(text, "\xef\xbb\xbf");
    std::string plain(text);
    plain.erase(std::remove(plain.begin(), plain.end(), '\r'), plain.end());
    return plain;
}

// A reader sees the old file or the new one, and never a part. A rename heeds neither a link nor the old
// file's permissions, so both are seen to here.
void replace_file(const char* path, const std::string& text) {
    refuse_special_file(path);
    const std::unique_ptr<char, void (*)(void*)> resolved(realpath(path, nullptr), std::free);
    const char* target = resolved ? resolved.get() : path;
    struct stat old;
    const bool exists = stat(target, &old) == 0;
    if (exists && eaccess(target, W_OK) != 0) fail_io("write", path, errno);

    // A name may be taken: process ids repeat, above all in containers.
    static std::atomic<unsigned> writes{0};
    std::string part;
    FILE* file = nullptr;
    while (!file) {
        part = target + ("." + std::to_string(getpid()) + "." + std::to_string(writes++) + ".part");
        file = std::fopen(part.c_str(), "wbxe");
        if (!file && errno != EEXIST) fail_io("write", path, errno);
    }
    if (exists) fchmod(fileno(file), old.st_mode & 0777); // Some file systems have no permissions.
    const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
    if (std::fclose(file) == 0 && written && std::rename(part.c_str(), target) == 0) return;
    const int error = errno;
    std::remove(part.c_str());
    fail_io("write", path, error);
}

} // namespace

bool PlanCache::find(const std::string& signature, const std::function<bool(const Entry&)>& take) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(hash(signature));
    const bool hit = found != entries_.end() && take(found->second);
    ++(hit ? hits_ : misses_);
    return hit;
}

void PlanCache::store(const std::string& signature, Entry entry) {
    const uint64_t key = hash(signature);
    const std::lock_guard lock(mutex_);
    entries_[key] = std::move(entry);
    trim(key);
}

// Drops the entries that follow `spared`. Hashes are spread evenly, so that is as good as a random choice.
void PlanCache::trim(uint64_t spared) {
    while (entries_.size() > most_entries) {
        const auto next = entries_.upper_bound(spared);
        entries_.erase(next == entries_.end() ? entries_.begin() : next);
    }
}

ck_tensor_cache_counts PlanCache::counts() const {
    const std::lock_guard lock(mutex_);
    return {entries_.size(), hits_, misses_};
}

PlanCache::Entries PlanCache::parse(const std::string& text, const char* path) {
    std::string_view rest = text;
    if (!remove_prefix(rest, heading)) fail(CK_TENSOR_BAD_FILE, "%s is not a plan cache of version 1", path);
    const size_t ending = checksum_line("").size();
    if (rest.size() < ending || rest.substr(rest.size() - ending) !=
                                    checksum_line(std::string_view(text).substr(0, text.size() - ending)))
        fail(CK_TENSOR_BAD_FILE, "%s is damaged: its checksum does not match", path);
    rest.remove_suffix(ending);

    Entries entries;
    for (int number = 2; !rest.empty(); ++number) {
        const size_t end = rest.find('\n');
        std::string_view line = rest.substr(0, end);
        uint64_t key = 0;
        std::from_chars(line.data(), line.data() + line.size(), key, 16);
        const bool keyed = end < longest_line && remove_prefix(line, hex(key));
        const bool timed = remove_prefix(line, " timed ");
        if (!keyed || !(timed || remove_prefix(line, " rule ")) || line.empty())
            fail(CK_TENSOR_BAD_FILE, "%s is damaged: line %d is not an entry", path, number);
        entries[key] = {std::string(line), timed};
        rest.remove_prefix(end + 1);
    }
    return entries;
}

void PlanCache::read(const char* path) {
    Entries entries = parse(as_written(read_file(path)), path);
    const std::lock_guard lock(mutex_);
    // The file's entry wins, unless that would trade a measurement for an estimate.
    for (auto& [key, entry] : entries_) {
        const auto same = entries.find(key);
        if (same != entries.end() && (same->second.timed || !entry.timed)) entry = std::move(same->second);
    }
    entries_.merge(entries);
    trim(0);
}

void PlanCache::write(const char* path) const {
    std::string text(heading);
    {
        const std::lock_guard lock(mutex_);
        for (const auto& [key, entry] : entries_)
            text.append(hex(key))
                .append(entry.timed ? " timed " : " rule ")
                .append(entry.kernel)
                .append("\n");
    }
    replace_file(path, text + checksum_line(text));
}

} // namespace ck_tensor
