// The views of a storage are read as boxes in one grid, whose axes are their distinct strides.
// Packing drops the rows that no box meets, and then shortens each stride to what lies within it.
// All is in bytes, since the views can differ in dtype.

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include "reducers/edit.h"

namespace conformance {
namespace {

/// The rows that a view meets along one axis of the grid.
struct Span {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// By stride, with a span for each view.
using Grid = std::map<std::int64_t, std::vector<Span>>;

std::int64_t width_of(const Tensor& view) { return size_of(view.dtype); }
std::int64_t start_of(const Tensor& view) { return view.offset * width_of(view); }
std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

Grid grid_of(const std::vector<Tensor>& views, std::int64_t origin) {
  Grid grid;
  const auto span = [&](std::int64_t stride, std::size_t view) -> Span& {
    return grid.try_emplace(stride, views.size()).first->second[view];
  };
  for (std::size_t index = 0; index < views.size(); ++index) {
    const Tensor& view = views[index];
    span(1, index).last += width_of(view) - 1;
    span(width_of(view), index);
    for (std::size_t axis = 0; axis < view.sizes.size(); ++axis) {
      if (view.sizes[axis] < 2 || view.strides[axis] == 0) continue;
      span(view.strides[axis] * width_of(view), index).last += view.sizes[axis] - 1;
    }
  }
  for (std::size_t index = 0; index < views.size(); ++index) {
    std::int64_t rest = start_of(views[index]) - origin;
    for (auto& [stride, spans] : std::views::reverse(grid)) {
      // To the nearest row, since a view may start in a later row and an earlier column.
      const std::int64_t row = (rest + ((rest < 0 ? -1 : 1) * ((stride - 1) / 2))) / stride;
      rest -= row * stride;
      spans[index] = {row, row + spans[index].last};
    }
  }
  return grid;
}

std::vector<Span> without_empty_rows(const std::vector<Span>& spans) {
  std::vector<Span> sorted = spans;
  std::ranges::sort(sorted, {}, &Span::first);
  std::vector<Span> moved;
  for (const Span& span : spans) {
    std::int64_t empty = 0;
    std::int64_t next = sorted.front().first;
    for (const Span& other : sorted) {
      if (other.first > span.first) break;
      empty += std::max<std::int64_t>(0, other.first - next);
      next = std::max(next, other.last + 1);
    }
    moved.push_back({span.first - empty, span.last - empty});
  }
  return moved;
}

/// The bytes that each view covers along the axes that have been added.
class Cover {
 public:
  explicit Cover(std::size_t views) : bytes_(views) {}

  void add(std::int64_t stride, const std::vector<Span>& rows) {
    for (std::size_t view = 0; view < rows.size(); ++view) {
      bytes_[view].first += stride * rows[view].first;
      bytes_[view].last += stride * rows[view].last;
    }
  }
  std::int64_t start(std::size_t view) const { return bytes_[view].first - first(); }
  std::int64_t length() const {
    return std::ranges::max(bytes_, {}, &Span::last).last + 1 - first();
  }

 private:
  std::int64_t first() const { return std::ranges::min(bytes_, {}, &Span::first).first; }

  std::vector<Span> bytes_;
};

/// Nothing if a view would not be aligned. `grain` is the widest element.
std::optional<std::vector<Tensor>> packed(std::vector<Tensor> views, std::int64_t grain, int gap,
                                          int offset) {
  const std::int64_t origin = start_of(std::ranges::min(views, {}, start_of));
  const std::int64_t narrowest = width_of(std::ranges::min(views, {}, width_of));
  Cover before(views.size());
  Cover after(views.size());
  std::map<std::int64_t, std::int64_t> shorter = {{0, 0}};
  for (const auto& [stride, rows] : grid_of(views, origin)) {
    // Rows that lay apart, touched or overlapped go on doing so.
    const std::int64_t slack = stride > before.length()   ? gap * narrowest
                               : stride < before.length() ? -narrowest
                                                          : 0;
    shorter[stride] = stride <= grain && narrowest < grain
                          ? stride
                          : std::clamp<std::int64_t>(after.length() + slack, 1, stride);
    if (stride > grain) shorter[stride] = std::min(stride, round_up(shorter[stride], grain));
    before.add(stride, rows);
    after.add(shorter[stride], without_empty_rows(rows));
  }
  const std::int64_t lead = std::min(origin, (origin % grain) + (offset * grain));
  for (std::size_t index = 0; index < views.size(); ++index) {
    Tensor& view = views[index];
    const std::int64_t width = width_of(view);
    const std::int64_t start = lead + after.start(index);
    if (start % width != 0) return std::nullopt;
    view.offset = start / width;
    for (std::size_t axis = 0; axis < view.sizes.size(); ++axis) {
      const std::int64_t stride = view.strides[axis] * width;
      // An axis of one element has any stride, and need not be in the grid.
      const auto found = shorter.find(stride);
      const std::int64_t bytes = found != shorter.end()
                                     ? found->second
                                     : std::min(stride, round_up(after.length(), grain));
      if (bytes % width != 0) return std::nullopt;
      view.strides[axis] = bytes / width;
    }
  }
  return views;
}

}  // namespace

void pack_storages(Program& program, Sites& sites, int gap, int offset) {
  for (Storage& storage : program.storages) {
    const std::int64_t width = size_of(storage.data.dtype());
    std::int64_t grain = width;
    std::vector<Tensor> views;
    for (const Tensor& tensor : program.tensors) {
      if (tensor.storage != storage.name || element_count(tensor.sizes) == 0) continue;
      views.push_back(tensor);
      grain = std::max(grain, width_of(tensor));
    }
    const auto moved = views.empty() ? std::nullopt : packed(views, grain, gap, offset);
    if (!moved) continue;
    std::int64_t bytes = 0;
    for (const Tensor& view : *moved) {
      bytes = std::max(bytes, storage_extent(view) * width_of(view));
    }
    const std::int64_t count = round_up(bytes, grain) / width;
    if (count >= storage.data.size()) continue;

    Elements data(storage.data.dtype(), count);
    const auto values_of = [&](const Tensor& view) {
      return gather(program.tensor(view.name), storage.data);
    };
    for (const Tensor& view : *moved) scatter(view, values_of(view), data);
    // Views whose strides do not nest can come to overlap.
    const auto is_intact = [&](const Tensor& view) {
      return gather(view, data) == values_of(view);
    };
    if (!std::ranges::all_of(*moved, is_intact) || !sites.take()) continue;

    for (Tensor& tensor : program.tensors) {
      if (tensor.storage != storage.name) continue;
      if (const Tensor* view = find_named(*moved, tensor.name)) {
        tensor = *view;
      } else {
        tensor.offset = 0;
      }
    }
    storage.data = std::move(data);
  }
}

}  // namespace conformance
