#include "model/run/model_file.h"

#include <algorithm>
#include <stdexcept>

#include "engine/safetensors.h"
#include "model/networks/network.h"
#include "model/run/ranker_arrays.h"

namespace hyperclr {
namespace {

constexpr const char* kWeights = "weights.";
constexpr std::string_view kTables = "tables.";
constexpr const char* kUserRows = "user_rows";
constexpr const char* kTransitions = "transitions";
constexpr std::pair<const char*, std::vector<float> BlendTables::*> kBlendArrays[] = {
    {"blend.by_item", &BlendTables::by_item},   {"blend.newest", &BlendTables::newest},
    {"blend.older", &BlendTables::older},       {"blend.repeats", &BlendTables::repeats},
    {"blend.together", &BlendTables::together}, {"blend.moment", &BlendTables::moment}};

// Hands each array's pages back to the system once it has been copied out, so that loading never
// holds a model twice.
class ArrayReader {
 public:
  explicit ArrayReader(std::string bytes) : bytes_(std::move(bytes)), file_(bytes_) {}

  const Safetensors& operator*() const { return file_; }
  const Safetensors* operator->() const { return &file_; }

  template <class T>
  std::vector<T> take(const std::string& name) {
    std::vector<T> values = file_.get<T>(name);
    const std::string_view array = file_.arrays().at(name).bytes;
    give_back_pages(bytes_.data() + (array.data() - bytes_.data()), array.size());
    return values;
  }

 private:
  std::string bytes_;
  Safetensors file_;
};

void add_sparse(Safetensors& file, const std::string& name, const Sparse& matrix) {
  file.add<int64_t>(name + ".offsets", matrix.offsets);
  file.add<int32_t>(name + ".columns", matrix.columns);
  file.add<float>(name + ".values", matrix.values);
}

std::shared_ptr<const Sparse> get_sparse(ArrayReader& file, const std::string& name) {
  return std::make_shared<Sparse>(Sparse{file.take<int64_t>(name + ".offsets"),
                                         file.take<int32_t>(name + ".columns"),
                                         file.take<float>(name + ".values")});
}

}  // namespace

void write_model(std::ostream& out, const Model& model) {
  Safetensors file;
  const auto network = make_network(model.settings, {model.items, model.users});
  for (const auto& [name, parameter, initializer, axis] : network->parameters().entries()) {
    file.add(kWeights + name, std::span(model.weights).subspan(parameter.offset, parameter.size()),
             parameter.width);
  }
  for (const auto& [name, table] : model.tables) {
    file.add<float>(std::string(kTables) + name, table.values, table.width);
  }
  RankerArrays arrays(file);
  if (model.counts) arrays.add(*model.counts);
  arrays.add(model.rankers);
  if (model.prior->rows() > 0) add_sparse(file, "prior", *model.prior);
  if (model.transitions->rows() > 0) add_sparse(file, kTransitions, *model.transitions);
  for (const auto& [name, array] : kBlendArrays) {
    if (!(model.blend.*array).empty()) file.add<float>(name, model.blend.*array);
  }
  if (!model.user_rows.empty()) file.add<int32_t>(kUserRows, model.user_rows);
  file.write(out);
}

Model decode_model(std::string bytes, const Settings& settings, NetworkSize size) {
  const size_t most_weights = bytes.size() / sizeof(float);
  ArrayReader file(std::move(bytes));
  Model model{.settings = settings, .items = size.items, .users = size.users};
  if (file->arrays().contains("prior.offsets")) model.prior = get_sparse(file, "prior");
  if (model_of(settings).needs.transitions) model.transitions = get_sparse(file, kTransitions);
  if (model_of(settings).needs.user_embeddings) model.user_rows = file.take<int32_t>(kUserRows);
  const auto network = make_network(settings, size);
  const Parameters& parameters = network->parameters();
  const size_t padding = Parameters::kAlignment * parameters.entries().size();
  if (parameters.size() > most_weights + padding) {
    throw std::runtime_error("it holds too few weights for the settings");
  }
  reserve_in_huge_pages(model.weights, parameters.size());
  model.weights.resize(parameters.size());
  for (const auto& [name, parameter, initializer, axis] : parameters.entries()) {
    const auto values = file.take<float>(kWeights + name);
    if (values.size() != parameter.size()) {
      throw std::runtime_error("the size of " + name + " does not fit the settings");
    }
    std::ranges::copy(values, &model.weights[parameter.offset]);
  }
  for (const auto& [name, array] : file->arrays()) {
    if (!name.starts_with(kTables)) continue;
    model.tables[name.substr(kTables.size())] = {static_cast<int32_t>(array.shape.at(1)),
                                                 file.take<float>(name)};
  }
  for (const auto& [name, array] : kBlendArrays) {
    if (file->arrays().contains(name)) model.blend.*array = file.take<float>(name);
  }
  model.counts = get_counts(*file, size.items);
  model.rankers = get_rankers(*file);
  return model;
}

std::string encode_histories(const Histories& histories) {
  Safetensors file;
  file.add<int64_t>("offsets", histories.offsets);
  histories.save(file);
  return file.file();
}

Histories decode_histories(std::string_view bytes) {
  const Safetensors file(bytes);
  Histories histories;
  histories.offsets = file.get<int64_t>("offsets");
  histories.load(file);
  return histories;
}

}  // namespace hyperclr
