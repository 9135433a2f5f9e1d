// A typed result that a report will put into words: a code, and the figures that go with it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/analysis/place.h"

namespace xferprof {

struct Remark;
using Remarks = std::vector<Remark>;

// The end of a figure's name gives its unit: _ns, bytes, _share or _rate. Any other integer is a count.
struct NamedValue {
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  NamedValue(std::string name, Integer number) : name(std::move(name)), value(static_cast<int64_t>(number)) {}
  NamedValue(std::string name, double number) : name(std::move(name)), value(number) {}
  NamedValue(std::string name, std::string_view text) : name(std::move(name)), value(std::string(text)) {}
  NamedValue(std::string name, Place place) : name(std::move(name)), value(std::move(place)) {}
  NamedValue(std::string name, Remarks parts);

  std::string name;
  std::variant<int64_t, double, std::string, Place, Remarks> value;
};

// viewer_export/wording has a sentence for each code.
struct Remark {
  std::string code;
  std::vector<NamedValue> figures;
};

inline NamedValue::NamedValue(std::string name, Remarks parts)
    : name(std::move(name)), value(std::move(parts)) {}

// Why something cannot be done; nothing if it can.
using Obstacle = std::optional<Remark>;

}  // namespace xferprof
