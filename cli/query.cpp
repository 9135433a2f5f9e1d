// xferprof query: SQL on a trace.
#include "core/analysis/query/query.h"

#include <deque>
#include <iostream>

#include "cli/trace_options.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/open_trace/open_trace.h"
#include "viewer_export/table.h"

namespace xferprof {
namespace {

class QueryVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.optional("TRACE", "", trace_, "The trace to read");
    options.optional("SQL", "", sql_, "One SELECT statement on the public views");
    options.optional("--named", "NAME", name_, "Run a query that comes with xferprof");
    options.flag("--list", list_, "List those queries; with --named, print that one's SQL");
    options.repeated("--with", "NAME=TRACE", others_, "Show another trace's views too, as NAME.view");
    options.choice("--format", {"table", "csv", "json"}, format_, "How to print the rows");
    declare_selection(options, selection_);
  }

  int run() override {
    if (!sql_.empty() && (list_ || !name_.empty()))
      fail("give either SQL or --named or --list, not two of them");
    if (list_) {
      list();
      return 0;
    }
    if (trace_.empty() || (sql_.empty() && name_.empty())) {
      fail("give a trace, and then SQL or --named NAME (`xferprof query --list` has the names)");
    }
    const std::string& sql = name_.empty() ? sql_ : named_query(name_).sql;
    const TraceReader trace = open_trace(trace_, selection_);
    QueryOptions options;
    options.selection = select(trace, selection_);
    std::deque<TraceReader> others;
    for (const std::string& given : others_) {
      const size_t sign = given.find('=');
      if (sign == std::string::npos || sign + 1 == given.size())
        fail("--with takes NAME=TRACE, as in other=before.db, and got '{}'", printable(given));
      const std::string path = given.substr(sign + 1);
      const TraceReader& other = others.emplace_back(open_trace(path));
      options.others.push_back({given.substr(0, sign), &other, select_in(other, path, selection_)});
    }
    Query query(trace, sql, options);
    tell_doubts(trace);
    for (const OtherTrace& other : options.others) tell_doubts(*other.trace, other.name + ": ");
    print_rows(query, format(), std::cout);
    return 0;
  }

 private:
  TableFormat format() const {
    return format_ == "csv" ? TableFormat::csv : format_ == "json" ? TableFormat::json : TableFormat::table;
  }

  void list() const {
    if (!name_.empty()) {
      std::fputs(named_query(name_).sql.c_str(), stdout);
      return;
    }
    auto query = named_queries().begin();
    std::vector<Cell> row;
    const RowSource next = [&]() -> const std::vector<Cell>* {
      if (query == named_queries().end()) return nullptr;
      row = {query->name, query->summary};
      ++query;
      return &row;
    };
    print_rows({"name", "summary"}, next, format(), std::cout);
  }

  std::string trace_;
  std::string sql_;
  std::string name_;
  std::vector<std::string> others_;
  std::string format_ = "table";
  bool list_ = false;
  SelectionOptions selection_;
};

const bool query_registered = register_verb<QueryVerb>(
    30, "query", "Run SQL on a trace",
    "xferprof query trace.db 'select direction, sum(bytes) from transfers group by 1'");

}  // namespace
}  // namespace xferprof
