#include "bindings/settings.hpp"

#include <string_view>

namespace gamete::bindings {
namespace {

// `names` lists the enumeration's values in order.
template <class Enum>
Enum named(const py::handle& name, std::initializer_list<std::string_view> names) {
  const auto text = py::str(name).cast<std::string>();
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) throw py::value_error("unknown kind " + text);
  return Enum(found - names.begin());
}

size_t count(const py::handle& owner, const char* name, size_t low, size_t high) {
  return size_t(number(owner, name, double(low), double(high)));
}

bool flag(const py::handle& owner, const char* name) { return py::bool_(attribute(owner, name)); }
bool given(const py::handle& owner, const char* name) { return !attribute(owner, name).is_none(); }

template <class T>
std::vector<T> per_gene(const py::handle& layout, const char* name, size_t genes) {
  const py::array array = attribute(layout, name);
  const auto values = vector_of<T>(array, name, genes);
  std::vector<T> padded(values.begin(), values.end());
  padded.resize(round_up(genes, kWidestVector));
  return padded;
}

constexpr double kHuge = 1.7976931348623157e308;

}  // namespace

double number(const py::handle& owner, const char* name, double low, double high) {
  const double value = py::float_(attribute(owner, name));
  if (!(low <= value && value <= high))
    throw py::value_error(name + std::string(" is out of range"));
  return value;
}

Layout read_layout(const py::handle& source) {
  Layout layout{};
  layout.family = named<Family>(attribute(source, "family"),
                                {"bits", "symbols", "numbers", "permutation", "opaque", "parts"});
  layout.genes = count(source, "genes", 1, kMaxGenes);
  layout.gene_bits = count(source, "gene_bits", 1, 64);
  const size_t widths[] = {1, 16, 64, 32, std::bit_ceil(std::max<size_t>(layout.gene_bits, 8)), 64};
  require(layout.gene_bits == widths[int(layout.family)], "gene_bits does not suit the family");
  layout.word_count =
      layout.family == Family::parts ? 0 : divide_up(layout.genes * layout.gene_bits, 64);
  if (layout.family == Family::parts) {
    for (const py::handle part : attribute(source, "parts")) {
      const auto family = py::str(attribute(part, "family")).cast<std::string>();
      require(family != "parts" && family != "opaque", "a part needs genes of its own");
      layout.word_count += layout.parts.emplace_back(read_layout(part)).words();
    }
    require(!layout.parts.empty(), "parts is empty");
  }
  if (layout.family == Family::bits) layout.ones = count(source, "ones", 0, layout.genes);
  if (layout.family == Family::symbols) layout.alphabet = count(source, "alphabet", 1, 65536);
  if (layout.family == Family::numbers) {
    layout.low = per_gene<double>(source, "low", layout.genes);
    layout.high = per_gene<double>(source, "high", layout.genes);
    layout.home_low = per_gene<double>(source, "home_low", layout.genes);
    layout.home_high = per_gene<double>(source, "home_high", layout.genes);
    layout.kinds = per_gene<u64>(source, "kinds", layout.genes);
    layout.home_is_all = layout.home_low == layout.low && layout.home_high == layout.high;
    layout.all_real = std::ranges::all_of(layout.kinds, [](u64 kind) { return kind == kReal; });
  }
  return layout;
}

Selection read_selection(const py::handle& source) {
  using Kind = Selection::Kind;
  Selection selection;
  selection.kind =
      named<Kind>(attribute(source, "kind"),
                  {"tournament", "roulette", "stochastic_universal", "linear_rank", "truncation"});
  if (selection.kind == Kind::tournament) {
    selection.size = count(source, "size", 1, 1 << 16);
  } else if (selection.kind == Kind::linear_rank) {
    selection.pressure = number(source, "pressure", 1, 2);
  } else if (selection.kind == Kind::truncation) {
    selection.fraction = number(source, "fraction", 0, 1);
  } else {
    selection.squared = flag(source, "squared");
    if (given(source, "offset")) selection.offset = number(source, "offset", -kHuge, kHuge);
  }
  return selection;
}

Crossover read_crossover(const py::handle& source, const Layout& layout) {
  using Kind = Crossover::Kind;
  Crossover crossover;
  if (source.is_none()) return crossover;
  crossover.kind =
      named<Kind>(attribute(source, "kind"),
                  {"none", "one_point", "two_point", "uniform", "sbx", "blend", "differential",
                   "order", "partially_mapped", "edge_recombination", "inver_over"});
  crossover.rate = number(source, "rate", 0, 1);
  if (crossover.kind == Kind::sbx) crossover.eta = number(source, "eta", 0, kHuge);
  if (crossover.kind == Kind::blend) crossover.alpha = number(source, "alpha", 0, kHuge);
  if (crossover.kind == Kind::differential) {
    crossover.weight_low = number(source, "lowest_weight", 0, kHuge);
    crossover.weight_high = number(source, "highest_weight", 0, kHuge);
    crossover.gene_rate = number(source, "gene_rate", 0, 1);
    crossover.greedy = flag(source, "greedy");
  }
  require(fits(crossover, layout.family), "the crossover does not fit the layout");
  return crossover;
}

Mutation read_mutation(const py::handle& source, const Layout& layout) {
  using Kind = Mutation::Kind;
  Mutation mutation;
  if (source.is_none()) return mutation;
  mutation.kind =
      named<Kind>(attribute(source, "kind"),
                  {"none", "bit_flip", "bit_swap", "random_reset", "polynomial", "gaussian", "swap",
                   "insertion", "inversion", "scramble", "bit_burst"});
  mutation.rate = given(source, "rate") ? number(source, "rate", 0, 1) : 1 / double(layout.genes);
  if (mutation.kind == Kind::polynomial) mutation.eta = number(source, "eta", 0, kHuge);
  if (mutation.kind == Kind::gaussian) mutation.sigma = number(source, "sigma", 0, kHuge);
  if (mutation.kind == Kind::insertion) mutation.longest = count(source, "longest", 1, kMaxGenes);
  if (mutation.kind == Kind::bit_flip) {
    if (given(source, "per_population")) {
      mutation.per_population = count(source, "per_population", 1, kMaxGenes);
    } else if (given(source, "per_child")) {
      mutation.per_child = count(source, "per_child", 1, kMaxGenes);
      mutation.rate = number(source, "children", 0, 1);
    }
  }
  mutation.one_gene = py::hasattr(source, "one_gene") && flag(source, "one_gene");
  require(fits(mutation, layout) && !(layout.ones && mutation.per_population),
          "the mutation does not fit the layout");
  prepare(mutation, layout);
  return mutation;
}

Recipe read_recipe(const py::handle& crossover, const py::handle& mutation, const Layout& layout) {
  if (layout.parts.empty())
    return {read_crossover(crossover, layout), read_mutation(mutation, layout), {}};
  Recipe recipe;
  for (size_t part = 0; part < layout.parts.size(); ++part) {
    const auto own = [&](const py::handle& all) {
      return all.is_none() ? py::object(py::none()) : py::object(all[py::int_(part)]);
    };
    recipe.parts.push_back(read_recipe(own(crossover), own(mutation), layout.parts[part]));
  }
  return recipe;
}

Plan read_plan(const py::handle& source) {
  Plan plan{};
  plan.layout = read_layout(attribute(source, "layout"));
  require(plan.layout.family != Family::opaque, "opaque genes cannot evolve");
  plan.selection = read_selection(attribute(source, "selection"));
  for (const py::handle recipe : attribute(source, "recipes")) {
    plan.recipes.push_back(
        read_recipe(attribute(recipe, "crossover"), attribute(recipe, "mutation"), plan.layout));
  }
  require(!plan.recipes.empty(), "a plan needs a recipe");
  plan.survival =
      named<Survival>(attribute(source, "survival"),
                      {"generational", "one_to_one", "best", "pareto", "coverage", "given_order"});
  plan.population = count(source, "population", 2, kMaxPopulation);
  plan.elites = count(source, "elites", 0, plan.generational() ? plan.population - 1 : 0);
  plan.objectives = count(source, "objectives", 1, 1 << 16);
  require(plan.survival != Survival::coverage || plan.objectives > 1, "coverage needs objectives");
  require(plan.siblings() || plan.objectives == 1, "one-to-one survival needs a single objective");
  plan.negated = flag(source, "negated");
  plan.restart_after = count(source, "restart_after", 0, kMaxPopulation << 10);
  plan.noisy = flag(source, "noisy");
  plan.constrained = flag(source, "constrained");
  plan.distinct = flag(source, "distinct");
  plan.finds_copies = flag(source, "finds_copies");
  require(!plan.distinct || !plan.generational(), "generational survival keeps duplicates");
  return plan;
}

}  // namespace gamete::bindings
