// tokens MODEL COUNT: has llama.cpp write COUNT tokens on Vulkan, and fails unless its CPU back end agrees.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <llama.h>

namespace {

const std::string PROMPT = "The capital of France is";
constexpr int BATCH = 32;
// The squared error of the first token's logits, as a share of their squared size.
constexpr double TOLERANCE = 1e-2;

struct Answer {
    std::string text;
    std::vector<float> first_logits;
};

[[noreturn]] void fail(const char *message) {
    fprintf(stderr, "tokens: %s\n", message);
    exit(1);
}

// Takes the likeliest token at each step. With no device, it runs on the CPU.
Answer generate(const char *path, ggml_backend_dev_t device, int count) {
    ggml_backend_dev_t devices[] = {device, nullptr};
    llama_model_params model_options = llama_model_default_params();
    model_options.devices = devices;
    model_options.n_gpu_layers = device ? 99 : 0;
    llama_model *model = llama_model_load_from_file(path, model_options);
    if (!model) fail("cannot load the model");

    llama_context_params options = llama_context_default_params();
    options.n_ctx = 256;
    options.n_batch = options.n_ubatch = BATCH;
    options.n_threads = options.n_threads_batch = 1;
    llama_context *context = llama_init_from_model(model, options);
    if (!context) fail("cannot make a context");
    const llama_vocab *vocabulary = llama_model_get_vocab(model);
    const int choices = llama_vocab_n_tokens(vocabulary);

    Answer answer;
    std::vector<llama_token> tokens(BATCH);
    tokens.resize(llama_tokenize(vocabulary, PROMPT.data(), PROMPT.size(), tokens.data(), BATCH, false, false));
    for (int step = 0; step < count; step++) {
        if (llama_decode(context, llama_batch_get_one(tokens.data(), tokens.size()))) fail("decoding failed");
        const float *logits = llama_get_logits_ith(context, -1);
        if (step == 0) answer.first_logits.assign(logits, logits + choices);
        tokens = {llama_token(std::max_element(logits, logits + choices) - logits)};
        char piece[64];
        answer.text.append(piece, llama_token_to_piece(vocabulary, tokens[0], piece, sizeof piece, 0, false));
    }
    llama_free(context);
    llama_model_free(model);
    return answer;
}

double relative_error(const std::vector<float> &expected, const std::vector<float> &actual) {
    double error = 0, size = 0;
    for (size_t i = 0; i < expected.size(); i++) {
        error += (expected[i] - actual[i]) * (expected[i] - actual[i]);
        size += expected[i] * expected[i];
    }
    return error / size;
}

void log_errors(ggml_log_level level, const char *text, void *) {
    if (level == GGML_LOG_LEVEL_ERROR) fputs(text, stderr);
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 3) fail("usage: tokens MODEL COUNT");
    llama_log_set(log_errors, nullptr);
    ggml_backend_load_all();
    ggml_backend_dev_t device = ggml_backend_dev_by_name("Vulkan0");
    if (!device) fail("no Vulkan device");

    const Answer cpu = generate(argv[1], nullptr, atoi(argv[2])), vulkan = generate(argv[1], device, atoi(argv[2]));
    printf("%s: %s%s\n", ggml_backend_dev_description(device), PROMPT.c_str(), vulkan.text.c_str());
    if (vulkan.text != cpu.text) fail("the CPU writes another text");
    if (!(relative_error(cpu.first_logits, vulkan.first_logits) < TOLERANCE)) fail("the CPU gives other logits");
    return 0;
}
