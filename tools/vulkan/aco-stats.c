/* Compiles compute modules with Mesa's RADV, and prints what it reports about each as a line of JSON.
 * With RADV_FORCE_FAMILY set, no GPU is needed.
 *
 * Each module is compiled in a child process, so none gains from what an earlier one left in the driver.
 */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

static const char USAGE[] = "usage: aco-stats [options] MODULE.spv...\n"
                            "  -w 32|64     subgroup size (default 32)\n"
                            "  -n N         report the best of N timed compiles (default 3)\n"
                            "  -s ID=VALUE  set a 32-bit specialisation constant\n"
                            "  -b FILE      save the pipeline cache, which holds the code, and time nothing\n"
                            "  -d TEXT      print to stderr each representation whose name contains TEXT\n"
                            "               (Assembly, NIR, ACO)\n";

enum { MAX_SETS = 32, MAX_BINDINGS = 256, MAX_SPECS = 64, MAX_STATS = 64, MAX_IRS = 8 };
enum { TIMEOUT_SECONDS = 300, RUNTIME_ARRAY_LENGTH = 1024, PUSH_CONSTANT_BYTES = 256 };

/* The few SPIR-V enumerants that reflection needs. */
enum {
    OP_ENTRY_POINT = 15,
    OP_TYPE_IMAGE = 25,
    OP_TYPE_SAMPLER = 26,
    OP_TYPE_SAMPLED_IMAGE = 27,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_RUNTIME_ARRAY = 29,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_CONSTANT = 43,
    OP_SPEC_CONSTANT = 50,
    OP_VARIABLE = 59,
    OP_DECORATE = 71,
    DECORATION_BUFFER_BLOCK = 3,
    DECORATION_BINDING = 33,
    DECORATION_SET = 34,
    STORAGE_BUFFER = 12,
    STORAGE_PUSH_CONSTANT = 9,
    MODEL_COMPUTE = 5,
    DIM_BUFFER = 5,
    IMAGE_FOR_STORAGE = 2,
};

static struct {
    uint32_t wave, repeats, spec_count, spec_values[MAX_SPECS];
    VkSpecializationMapEntry specs[MAX_SPECS];
    const char *dump, *cache;
} options = {.wave = 32, .repeats = 3};

static const char *current_file = "";

static void print_string(const char *text) {
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void begin_line(void) {
    printf("{\"file\":");
    print_string(current_file);
}

static void print_error(const char *what, int code) {
    begin_line();
    printf(",\"error\":");
    print_string(what);
    printf(",\"code\":%d}\n", code);
}

static _Noreturn void fail(const char *what, int code) {
    print_error(what, code);
    exit(1);
}

static void check(VkResult result, const char *what) {
    if (result < 0) fail(what, result);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fail("out of memory", 0);
    return memory;
}

/* ---- Reflection. Modules are expected to have passed spirv-val. ---- */

struct id {
    const uint32_t *definition;
    uint32_t set, binding;
    bool has_binding, buffer_block;
};

struct module {
    uint32_t *words, bound;
    size_t length;
    struct id *ids;
    const char *entry;
    bool push_constants;
};

static uint32_t opcode(const uint32_t *instruction) { return instruction[0] & 0xffff; }

static struct id *lookup(const struct module *m, uint32_t id) {
    if (id >= m->bound) fail("id out of bounds", 0);
    return &m->ids[id];
}

static const uint32_t *definition(const struct module *m, uint32_t id) {
    const uint32_t *instruction = lookup(m, id)->definition;
    if (!instruction) fail("unsupported descriptor type or array length", 0);
    return instruction;
}

static void index_instruction(struct module *m, const uint32_t *in) {
    switch (opcode(in)) {
    case OP_ENTRY_POINT:
        if (in[1] == MODEL_COMPUTE && !m->entry) m->entry = (const char *)&in[3];
        break;
    case OP_DECORATE: {
        struct id *target = lookup(m, in[1]);
        if (in[2] == DECORATION_BUFFER_BLOCK) target->buffer_block = true;
        if (in[2] == DECORATION_SET) target->set = in[3];
        if (in[2] == DECORATION_BINDING) target->binding = in[3], target->has_binding = true;
        break;
    }
    case OP_TYPE_IMAGE:
    case OP_TYPE_SAMPLER:
    case OP_TYPE_SAMPLED_IMAGE:
    case OP_TYPE_ARRAY:
    case OP_TYPE_RUNTIME_ARRAY:
    case OP_TYPE_STRUCT:
    case OP_TYPE_POINTER:
        lookup(m, in[1])->definition = in;
        break;
    case OP_VARIABLE:
        m->push_constants |= in[3] == STORAGE_PUSH_CONSTANT;
        /* fall through */
    case OP_CONSTANT:
    case OP_SPEC_CONSTANT:
        lookup(m, in[2])->definition = in;
        break;
    }
}

static struct module read_module(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail("cannot read the file", 0);
    struct module m = {.length = (size_t)ftell(file) / 4};
    m.words = allocate(m.length + 4, 4); /* padded, so a short last instruction reads zeros */
    rewind(file);
    if (fread(m.words, 4, m.length, file) != m.length || m.length < 5 || m.words[0] != 0x07230203)
        fail("not a SPIR-V module", 0);
    fclose(file);
    m.bound = m.words[3];
    m.ids = allocate(m.bound, sizeof *m.ids);
    for (size_t at = 5, size; at < m.length; at += size) {
        size = m.words[at] >> 16;
        if (!size || at + size > m.length) fail("truncated instruction", 0);
        index_instruction(&m, &m.words[at]);
    }
    if (!m.entry) fail("no compute entry point", 0);
    return m;
}

static VkDescriptorType image_descriptor_type(const uint32_t *image, VkDescriptorType if_sampled) {
    if (image[7] == IMAGE_FOR_STORAGE)
        return image[3] == DIM_BUFFER ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    return image[3] == DIM_BUFFER ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER : if_sampled;
}

static VkDescriptorType descriptor_type(const struct module *m, const uint32_t *type, uint32_t storage) {
    if (opcode(type) == OP_TYPE_SAMPLER) return VK_DESCRIPTOR_TYPE_SAMPLER;
    if (opcode(type) == OP_TYPE_IMAGE) return image_descriptor_type(type, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
    if (opcode(type) == OP_TYPE_SAMPLED_IMAGE)
        return image_descriptor_type(definition(m, type[2]), VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER);
    bool is_storage = storage == STORAGE_BUFFER || lookup(m, type[1])->buffer_block;
    return is_storage ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
}

static VkDescriptorSetLayoutBinding describe(const struct module *m, const struct id *variable) {
    const uint32_t *type = definition(m, definition(m, variable->definition[1])[3]);
    uint32_t count = 1;
    while (opcode(type) == OP_TYPE_ARRAY || opcode(type) == OP_TYPE_RUNTIME_ARRAY) {
        count *= opcode(type) == OP_TYPE_ARRAY ? definition(m, type[3])[3] : RUNTIME_ARRAY_LENGTH;
        type = definition(m, type[2]);
    }
    return (VkDescriptorSetLayoutBinding){variable->binding, descriptor_type(m, type, variable->definition[3]), count,
                                          VK_SHADER_STAGE_COMPUTE_BIT, NULL};
}

static VkPipelineLayout create_layout(VkDevice device, const struct module *m) {
    static VkDescriptorSetLayoutBinding bindings[MAX_SETS][MAX_BINDINGS];
    uint32_t counts[MAX_SETS] = {0}, set_count = 0;
    for (const struct id *v = m->ids; v < m->ids + m->bound; v++) {
        if (!v->has_binding || !v->definition) continue;
        if (v->set >= MAX_SETS) fail("too many descriptor sets", 0);
        /* Several variables may alias one binding: keep the longest array. */
        VkDescriptorSetLayoutBinding binding = describe(m, v), *set = bindings[v->set];
        uint32_t slot = 0;
        while (slot < counts[v->set] && set[slot].binding != v->binding) slot++;
        if (slot == MAX_BINDINGS) fail("too many bindings", 0);
        if (slot == counts[v->set]) counts[v->set]++;
        if (binding.descriptorCount > set[slot].descriptorCount) set[slot] = binding;
        if (v->set >= set_count) set_count = v->set + 1;
    }
    VkDescriptorSetLayout sets[MAX_SETS];
    for (uint32_t i = 0; i < set_count; i++) {
        VkDescriptorSetLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .bindingCount = counts[i],
                                                .pBindings = bindings[i]};
        check(vkCreateDescriptorSetLayout(device, &info, NULL, &sets[i]), "vkCreateDescriptorSetLayout");
    }
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_CONSTANT_BYTES};
    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = set_count,
                                       .pSetLayouts = sets,
                                       .pushConstantRangeCount = m->push_constants,
                                       .pPushConstantRanges = &range};
    VkPipelineLayout layout;
    check(vkCreatePipelineLayout(device, &info, NULL, &layout), "vkCreatePipelineLayout");
    return layout;
}

/* ---- The driver. ---- */

static void disable_caches(void) {
    if (!options.cache) setenv("RADV_DEBUG", "nocache", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
}

static VkPhysicalDevice find_radv(void) {
    VkApplicationInfo app = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &app};
    VkInstance instance;
    check(vkCreateInstance(&info, NULL, &instance), "vkCreateInstance");
    VkPhysicalDevice devices[16];
    uint32_t count = 16;
    check(vkEnumeratePhysicalDevices(instance, &count, devices), "no device (is RADV_FORCE_FAMILY set?)");
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceDriverProperties driver = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
        VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver};
        vkGetPhysicalDeviceProperties2(devices[i], &all);
        if (driver.driverID != VK_DRIVER_ID_MESA_RADV) continue;
        fprintf(stderr, "aco-stats: %s, %s\n", all.properties.deviceName, driver.driverInfo);
        return devices[i];
    }
    fail("no RADV device (is RADV_FORCE_FAMILY set?)", 0);
}

/* A device with every core feature on, except robustness. */
static VkDevice create_device(VkPhysicalDevice physical) {
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
    VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                            .pNext = &statistics};
    VkPhysicalDeviceVulkan12Features v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            .pNext = &v13};
    VkPhysicalDeviceVulkan11Features v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            .pNext = &v12};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    features.features.robustBufferAccess = VK_FALSE;
    v13.robustImageAccess = VK_FALSE;

    float priority = 1;
    const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = 1,
                               .ppEnabledExtensionNames = &extension};
    VkDevice device;
    check(vkCreateDevice(physical, &info, NULL, &device), "vkCreateDevice");
    return device;
}

#define DEVICE_FUNCTION(device, name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static void print_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *executable) {
    VkPipelineExecutableStatisticKHR stats[MAX_STATS];
    uint32_t count = MAX_STATS;
    for (uint32_t i = 0; i < count; i++)
        stats[i] = (VkPipelineExecutableStatisticKHR){.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    if (DEVICE_FUNCTION(device, vkGetPipelineExecutableStatisticsKHR)(device, executable, &count, stats) < 0) return;
    for (uint32_t i = 0; i < count; i++) {
        if (stats[i].format != VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR) continue;
        putchar(',');
        print_string(stats[i].name);
        printf(":%" PRIu64, stats[i].value.u64);
    }
}

static void dump_representations(VkDevice device, const VkPipelineExecutableInfoKHR *executable) {
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR get =
        DEVICE_FUNCTION(device, vkGetPipelineExecutableInternalRepresentationsKHR);
    VkPipelineExecutableInternalRepresentationKHR irs[MAX_IRS];
    uint32_t count = MAX_IRS;
    for (uint32_t i = 0; i < count; i++)
        irs[i] = (VkPipelineExecutableInternalRepresentationKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR};
    check(get(device, executable, &count, irs), "sizing the representations");
    for (uint32_t i = 0; i < count; i++) irs[i].pData = allocate(irs[i].dataSize + 1, 1);
    check(get(device, executable, &count, irs), "reading the representations");
    for (uint32_t i = 0; i < count; i++)
        if (strstr(irs[i].name, options.dump))
            fprintf(stderr, "; %s: %s\n%s\n", current_file, irs[i].name, (char *)irs[i].pData);
}

static uint64_t processor_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void save_cache(VkDevice device, const VkComputePipelineCreateInfo *info) {
    VkPipelineCache cache;
    VkPipeline pipeline;
    VkPipelineCacheCreateInfo empty = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    check(vkCreatePipelineCache(device, &empty, NULL, &cache), "vkCreatePipelineCache");
    check(vkCreateComputePipelines(device, cache, 1, info, NULL, &pipeline), "vkCreateComputePipelines");
    size_t size;
    check(vkGetPipelineCacheData(device, cache, &size, NULL), "vkGetPipelineCacheData");
    void *bytes = allocate(size, 1);
    check(vkGetPipelineCacheData(device, cache, &size, bytes), "vkGetPipelineCacheData");
    FILE *file = fopen(options.cache, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file)) fail("cannot write the cache", 0);
}

static void measure(VkDevice device) {
    struct module m = read_module(current_file);
    VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = m.length * 4, .pCode = m.words};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = options.wave};
    VkSpecializationInfo specs = {options.spec_count, options.specs, 4 * options.spec_count, options.spec_values};
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .pNext = &wave,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = m.entry,
                                                  .pSpecializationInfo = &specs},
                                        .layout = create_layout(device, &m)};
    check(vkCreateShaderModule(device, &code, NULL, &info.stage.module), "vkCreateShaderModule");

    /* Collecting statistics costs time, so the timed compiles run without it. */
    VkPipeline pipeline;
    if (options.cache) save_cache(device, &info);
    uint64_t best = UINT64_MAX;
    for (uint32_t i = 0; i < options.repeats; i++) {
        uint64_t start = processor_microseconds();
        check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline), "vkCreateComputePipelines");
        uint64_t taken = processor_microseconds() - start;
        if (taken < best) best = taken;
        vkDestroyPipeline(device, pipeline, NULL);
    }

    info.flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    if (options.dump) info.flags |= VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline), "vkCreateComputePipelines");
    VkPipelineExecutableInfoKHR executable = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                              .pipeline = pipeline};
    if (options.dump) dump_representations(device, &executable);

    begin_line();
    if (options.repeats) printf(",\"cpu_us\":%" PRIu64, best);
    print_statistics(device, &executable);
    puts("}");
}

static bool parse_options(int argc, char **argv) {
    for (int flag; (flag = getopt(argc, argv, "w:n:s:b:d:")) != -1;) {
        uint32_t at = options.spec_count, id;
        switch (flag) {
        case 'w':
        case 'n':
            if (sscanf(optarg, "%" SCNu32, flag == 'w' ? &options.wave : &options.repeats) != 1) return false;
            break;
        case 's':
            if (at == MAX_SPECS || sscanf(optarg, "%" SCNu32 "=%" SCNu32, &id, &options.spec_values[at]) != 2)
                return false;
            options.specs[options.spec_count++] = (VkSpecializationMapEntry){id, 4 * at, 4};
            break;
        case 'b':
            options.cache = optarg;
            break;
        case 'd':
            options.dump = optarg;
            break;
        default:
            return false;
        }
    }
    if (options.cache) options.repeats = 0;
    return optind < argc && (options.wave == 32 || options.wave == 64);
}

int main(int argc, char **argv) {
    if (!parse_options(argc, argv)) {
        fputs(USAGE, stderr);
        return 2;
    }
    disable_caches();
    VkDevice device = create_device(find_radv());
    bool all_compiled = true;
    for (int i = optind; i < argc; i++) {
        current_file = argv[i];
        fflush(stdout);
        pid_t child = fork();
        if (child == 0) {
            alarm(TIMEOUT_SECONDS);
            measure(device);
            fflush(stdout);
            _exit(0);
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0) fail("cannot run a child process", 0);
        if (WIFSIGNALED(status)) print_error("killed by a signal", WTERMSIG(status));
        all_compiled &= status == 0;
    }
    return !all_compiled;
}
