/* Prints how Mesa's RADV lays out linear images, and the descriptors that it writes. It needs no GPU under Mesa's DRM shim.
 *
 * Each line of standard input is a request, in decimal numbers with Vulkan's meaning, and gets a line of numbers:
 *
 *   image TYPE FLAGS FORMAT WIDTH HEIGHT DEPTH LEVELS LAYERS VIEW_TYPE FIRST_LEVEL LEVELS FIRST_LAYER LAYERS R G B A STORAGE
 *       the address, the descriptor's 8 words, the size, and each level's offset, row pitch and slice pitch
 *   buffer FORMAT ADDRESS BYTES
 *       the descriptor's 4 words
 *   sampler MAG MIN MIP U V W BIAS MIN_LOD MAX_LOD COMPARE BORDER UNNORMALISED REDUCTION
 *       the descriptor's 4 words
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

static VkDevice device;
static VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "radv-images: cannot %s\n", what);
    exit(1);
}

static double real(void) {
    double value;
    require(scanf("%lf", &value) == 1, "read a number");
    return value;
}

static void read_numbers(uint32_t *numbers, int count) {
    for (int i = 0; i < count; i++) numbers[i] = (uint32_t)real();
}

static void open_device(void) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo request = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice physical;
    uint32_t count = 1;
    require(vkCreateInstance(&request, NULL, &instance) == VK_SUCCESS, "create an instance");
    require(vkEnumeratePhysicalDevices(instance, &count, &physical) >= 0 && count == 1, "find a device");
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &sizes};
    vkGetPhysicalDeviceProperties2(physical, &properties);

    VkPhysicalDeviceDescriptorBufferFeaturesEXT descriptors = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT, .descriptorBuffer = VK_TRUE};
    VkPhysicalDeviceVulkan12Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                 .pNext = &descriptors,
                                                 .samplerMirrorClampToEdge = VK_TRUE,
                                                 .samplerFilterMinmax = VK_TRUE,
                                                 .bufferDeviceAddress = VK_TRUE};
    float priority = 1;
    const char *extension = VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME;
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = 1,
                               .ppEnabledExtensionNames = &extension};
    require(vkCreateDevice(physical, &info, NULL, &device) == VK_SUCCESS, "create a device");
}

static void print_descriptor(VkDescriptorType type, VkDescriptorDataEXT data, size_t bytes, int words) {
    uint32_t descriptor[32] = {0};
    VkDescriptorGetInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT, .type = type, .data = data};
    require(bytes <= sizeof descriptor, "hold a descriptor");
    ((PFN_vkGetDescriptorEXT)vkGetDeviceProcAddr(device, "vkGetDescriptorEXT"))(device, &info, bytes, descriptor);
    for (int i = 0; i < words; i++) printf(" %" PRIu32, descriptor[i]);
}

/* Vulkan tells the address of memory only through a buffer. */
static uint64_t address_of(VkDeviceMemory memory) {
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 1, .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    VkBufferDeviceAddressInfo query = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO};
    require(vkCreateBuffer(device, &info, NULL, &query.buffer) == VK_SUCCESS, "create a buffer");
    require(vkBindBufferMemory(device, query.buffer, memory, 0) == VK_SUCCESS, "bind a buffer");
    uint64_t address = vkGetBufferDeviceAddress(device, &query);
    vkDestroyBuffer(device, query.buffer, NULL);
    return address;
}

static void answer_image(void) {
    uint32_t n[18];
    read_numbers(n, 18);
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = n[0],
                              .flags = n[1],
                              .format = n[2],
                              .extent = {n[3], n[4], n[5]},
                              .mipLevels = n[6],
                              .arrayLayers = n[7],
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .tiling = VK_IMAGE_TILING_LINEAR,
                              .usage = n[17] ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT};
    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .viewType = n[8],
                                  .format = info.format,
                                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, n[9], n[10], n[11], n[12]},
                                  .components = {n[13], n[14], n[15], n[16]}};
    require(vkCreateImage(device, &info, NULL, &view.image) == VK_SUCCESS, "create an image");
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, view.image, &needs);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = &flags, .allocationSize = needs.size};
    VkDeviceMemory memory;
    VkDescriptorImageInfo image = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    require(vkAllocateMemory(device, &allocation, NULL, &memory) == VK_SUCCESS, "allocate memory");
    require(vkBindImageMemory(device, view.image, memory, 0) == VK_SUCCESS, "bind an image");
    require(vkCreateImageView(device, &view, NULL, &image.imageView) == VK_SUCCESS, "create a view");

    printf("%" PRIu64, address_of(memory));
    if (n[17])
        print_descriptor(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, (VkDescriptorDataEXT){.pStorageImage = &image},
                         sizes.storageImageDescriptorSize, 8);
    else
        print_descriptor(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, (VkDescriptorDataEXT){.pSampledImage = &image},
                         sizes.sampledImageDescriptorSize, 8);
    printf(" %" PRIu64, needs.size);
    for (uint32_t level = 0; level < info.mipLevels; level++) {
        VkSubresourceLayout layout;
        vkGetImageSubresourceLayout(device, view.image, &(VkImageSubresource){VK_IMAGE_ASPECT_COLOR_BIT, level, 0}, &layout);
        uint64_t slice_pitch = info.imageType == VK_IMAGE_TYPE_3D ? layout.depthPitch : layout.arrayPitch;
        printf(" %" PRIu64 " %" PRIu64 " %" PRIu64, layout.offset, layout.rowPitch, slice_pitch);
    }
    vkDestroyImageView(device, image.imageView, NULL);
    vkDestroyImage(device, view.image, NULL);
    vkFreeMemory(device, memory, NULL);
}

static void answer_buffer(void) {
    VkDescriptorAddressInfoEXT texels = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT};
    texels.format = (VkFormat)real();
    texels.address = (uint64_t)real();
    texels.range = (uint64_t)real();
    print_descriptor(VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, (VkDescriptorDataEXT){.pUniformTexelBuffer = &texels},
                     sizes.uniformTexelBufferDescriptorSize, 4);
}

static void answer_sampler(void) {
    uint32_t modes[6], rest[4];
    read_numbers(modes, 6);
    float bias = real(), min_lod = real(), max_lod = real();
    read_numbers(rest, 4);
    VkSamplerReductionModeCreateInfo reduction = {.sType = VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO,
                                                  .reductionMode = rest[3]};
    VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                .pNext = &reduction,
                                .magFilter = modes[0],
                                .minFilter = modes[1],
                                .mipmapMode = modes[2],
                                .addressModeU = modes[3],
                                .addressModeV = modes[4],
                                .addressModeW = modes[5],
                                .mipLodBias = bias,
                                .minLod = min_lod,
                                .maxLod = max_lod,
                                .compareEnable = VK_TRUE,
                                .compareOp = rest[0],
                                .borderColor = rest[1],
                                .unnormalizedCoordinates = rest[2]};
    VkSampler sampler;
    require(vkCreateSampler(device, &info, NULL, &sampler) == VK_SUCCESS, "create a sampler");
    print_descriptor(VK_DESCRIPTOR_TYPE_SAMPLER, (VkDescriptorDataEXT){.pSampler = &sampler}, sizes.samplerDescriptorSize, 4);
    vkDestroySampler(device, sampler, NULL);
}

int main(void) {
    open_device();
    for (char request[16]; scanf("%15s", request) == 1; putchar('\n')) {
        if (!strcmp(request, "image")) answer_image();
        else if (!strcmp(request, "buffer")) answer_buffer();
        else if (!strcmp(request, "sampler")) answer_sampler();
        else require(0, "understand the request");
    }
    return 0;
}
