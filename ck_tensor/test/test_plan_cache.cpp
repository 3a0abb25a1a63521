// The plan cache and its file. Nothing is launched, so it needs no GPU.
#include <sys/stat.h>
#include <unistd.h>

#include "harness.hpp"

namespace {

const std::string heading = "ck_tensor plan cache 1\n";
// Of a 3 x 4 transpose. If this changes, every file that users have becomes useless.
const std::string key = "dd97ce7aa92d250c";
std::string path;

void write(const std::string& text) {
    FILE* file = fopen(path.c_str(), "wb");
    require(file && fwrite(text.data(), 1, text.size(), file) == text.size() && fclose(file) == 0,
            "it is written");
}

std::string saved(const Handle& handle) {
    require_ok(ck_tensor_write_plan_cache(handle.get(), path.c_str()));
    FILE* file = fopen(path.c_str(), "rb");
    require(file, "the file is there");
    std::string text;
    for (int byte; (byte = fgetc(file)) != EOF;) text += static_cast<char>(byte);
    fclose(file);
    return text;
}

std::string hex(uint64_t value) {
    char digits[17];
    snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(value));
    return digits;
}

std::string file_of(const std::string& entries) {
    uint64_t hash = 14695981039346656037u;
    for (const unsigned char byte : heading + entries) hash = (hash ^ byte) * 1099511628211u;
    return heading + entries + "checksum " + hex(hash) + "\n";
}

ck_tensor_status load(const Handle& handle, const std::string& text) {
    write(text);
    return ck_tensor_read_plan_cache(handle.get(), path.c_str());
}

std::string candidate(int32_t index) {
    return kernel_of(plan_of(new_handle(), transpose(3, 4), prefer(CK_TENSOR_BY_RULE, index)));
}

// It must make the process's first write, whose temporary file has this name.
void a_killed_writer_is_not_in_the_way() {
    const std::string left = path + "." + std::to_string(getpid()) + ".0.part";
    write("half a file");
    require(rename(path.c_str(), left.c_str()) == 0, "a part is left");
    require(saved(new_handle()) == file_of(""), "the file is written");
    require(remove(left.c_str()) == 0, "the part may be another writer's, and is left alone");
}

void writing_heeds_links_and_permissions() {
    const Handle handle = new_handle();
    const std::string link = path + ".link";
    write("old");
    require(chmod(path.c_str(), 0640) == 0 && symlink("plans", link.c_str()) == 0, "a link is made");
    require_ok(ck_tensor_write_plan_cache(handle.get(), link.c_str()));
    require_ok(ck_tensor_read_plan_cache(handle.get(), path.c_str()));
    struct stat found;
    require(lstat(link.c_str(), &found) == 0 && S_ISLNK(found.st_mode), "the link is kept");
    require(stat(path.c_str(), &found) == 0 && (found.st_mode & 0777) == 0640, "so are the permissions");

    require(chmod(path.c_str(), 0440) == 0, "the file is made read-only");
    if (access(path.c_str(), W_OK) != 0) { // Root may write to any file.
        require_refused(ck_tensor_write_plan_cache(handle.get(), path.c_str()), "Permission denied",
                        CK_TENSOR_IO_ERROR);
    }
    require(remove(link.c_str()) == 0 && remove(path.c_str()) == 0, "both are removed");
}

void a_file_may_be_saved_on_windows() {
    const std::string text = file_of(key + " timed kernel\n");
    std::string converted = "\xef\xbb\xbf";
    for (const char byte : text) converted += byte == '\n' ? "\r\n" : std::string(1, byte);
    const Handle handle = new_handle();
    require_ok(load(handle, converted));
    require(saved(handle) == text, "its entries are the same");
}

void keeps_a_choice_for_each_problem() {
    const Handle handle = new_handle();
    plan_of(handle, transpose(3, 4));
    require(saved(handle) == file_of(key + " rule " + candidate(0) + "\n"),
            "the file is as documented: " + saved(handle));
    plan_of(handle, operation_of(ck_tensor_create_permutation, describe("yzx", {4, 1, 3}, {3, 7, 1}).get(),
                                 same, describe("xyz", {3, 4, 1}, {4, 1, 0}).get()));
    require_counts(handle, 1, 1, 1, "the names and the order of modes do not matter");
    plan_of(handle, transpose(4, 3));
    plan_of(handle, operation_of(ck_tensor_create_permutation, describe("ij", {3, 4}).get(), CK_TENSOR_EXP,
                                 describe("ji", {4, 3}).get()));
    require_counts(handle, 3, 1, 3, "lengths and operators do");

    const Preference uncached = prefer(CK_TENSOR_BY_RULE);
    require_ok(ck_tensor_prefer_cache(uncached.get(), 0));
    plan_of(handle, transpose(3, 4), uncached);
    plan_of(handle, transpose(5, 6), uncached);
    plan_of(handle, transpose(5, 6), prefer(CK_TENSOR_BY_RULE, 1));
    require_counts(handle, 3, 1, 3, "a preference can leave the cache alone");

    const Handle second = new_handle();
    require_ok(load(second, saved(handle)));
    require(saved(second) == saved(handle), "a file is read as it was written");
}

void a_file_decides_the_kernel() {
    const Handle handle = new_handle();
    require(candidate(0) != candidate(1), "there is a choice");
    require_ok(load(handle, file_of(key + " timed " + candidate(1) + "\n")));
    require_ok(load(handle, file_of(key + " rule " + candidate(0) + "\n")));
    for (const ck_tensor_choice choice : {CK_TENSOR_BY_RULE, CK_TENSOR_BY_TIMING})
        require(kernel_of(plan_of(handle, transpose(3, 4), prefer(choice))) == candidate(1),
                "the timed choice is taken");
    require_counts(handle, 1, 2, 0, "both are hits");

    require_ok(load(handle, file_of(key + " timed a kernel of another build\n")));
    require(kernel_of(plan_of(handle, transpose(3, 4))) == candidate(0),
            "the rule replaces an unknown kernel");
    require_counts(handle, 1, 2, 1, "an unknown kernel is a miss");
}

void a_choice_under_a_limit_is_kept_apart() {
    const Handle handle = new_handle();
    const Operation sum = operation_of(ck_tensor_create_reduction, describe("i", {1 << 24}).get(), same,
                                       nullptr, same, describe("", {}).get(), CK_TENSOR_ADD);
    size_t least = 1, most = 0;
    require_ok(ck_tensor_estimate_workspace(sum.get(), nullptr, &least, &most));
    require(least == 0 && most > 0, "a workspace is optional here");
    const Preference rule = prefer(CK_TENSOR_BY_RULE);
    require(workspace_of(plan_of(handle, sum, rule, 0)) == 0, "the limit is kept");
    require(workspace_of(plan_of(handle, sum, rule, most)) > 0, "a workspace is used once it is offered");
    require(workspace_of(plan_of(handle, sum, rule, 0)) == 0, "the cache does not break the limit");
    plan_of(handle, sum, rule, most + 1);
    require_counts(handle, 2, 2, 2, "every limit that allows all candidates shares one entry");
}

void a_bad_file_changes_nothing() {
    const Handle handle = new_handle();
    plan_of(handle, transpose(3, 4));
    const std::string before = saved(handle), entry = hex(1) + " timed kernel\n", good = file_of(entry);
    const auto refused = [&](const std::string& text, const char* reason) {
        require_refused(load(handle, text), reason, CK_TENSOR_BAD_FILE);
    };
    for (size_t place = 0; place < good.size(); ++place) {
        std::string flipped = good;
        flipped[place] ^= 1;
        const char* reason = place < heading.size() ? "not a plan cache" : "checksum";
        refused(flipped, reason);
        refused(good.substr(0, place), reason);
    }
    refused(good + "\n", "checksum");
    refused(std::string(17 << 20, 'x'), "too large");
    for (const std::string& line :
         {std::string("\n"), std::string("12 rule kernel\n"), hex(2) + " guessed kernel\n",
          hex(2) + " rule \n", hex(2) + " rule unended", "x" + hex(2).substr(1) + " rule kernel\n",
          hex(2) + " rule " + std::string(300, 'k') + "\n"})
        refused(file_of(entry + line), "line 3");
    require(saved(handle) == before, "the cache is as it was");

    const auto unusable = [&](const std::string& other, const char* reason) {
        require_refused(ck_tensor_read_plan_cache(handle.get(), other.c_str()), reason, CK_TENSOR_IO_ERROR);
        require_refused(ck_tensor_write_plan_cache(handle.get(), other.c_str()), reason, CK_TENSOR_IO_ERROR);
    };
    unusable(path + ".missing/plans", "No such file");
    require(remove(path.c_str()) == 0 && mkfifo(path.c_str(), 0600) == 0, "a pipe is made");
    unusable(path, "not a plain file");
    remove(path.c_str());
}

void the_cache_is_bounded() {
    std::string entries;
    for (uint64_t index = 0; index < 65540; ++index) entries += hex(index) + " rule kernel\n";
    const Handle handle = new_handle();
    require_ok(load(handle, file_of(entries)));
    plan_of(handle, transpose(3, 4));
    plan_of(handle, transpose(3, 4));
    require_counts(handle, 65536, 1, 1, "a full cache keeps its newest entry");
}

} // namespace

int main() {
    std::string folder = std::string(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp") + "/ck_tensor.XXXXXX";
    require(mkdtemp(folder.data()), "a temporary folder is made");
    path = folder + "/plans";
    capture_log();
    a_killed_writer_is_not_in_the_way();
    writing_heeds_links_and_permissions();
    a_file_may_be_saved_on_windows();
    keeps_a_choice_for_each_problem();
    a_file_decides_the_kernel();
    a_choice_under_a_limit_is_kept_apart();
    a_bad_file_changes_nothing();
    the_cache_is_bounded();
    require(remove(path.c_str()) == 0 && rmdir(folder.c_str()) == 0, "no other file is left behind");
}
