// xferprof calibrate: measures what things cost on a device.
#include "core/calibrate/calibrate.h"

#include <fmt/core.h>

#include "cli/trace_options.h"
#include "core/common/text.h"
#include "viewer_export/calibration.h"

namespace xferprof {
namespace {

class CalibrateVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.optional("--xclbin", "FILE", wanted_.xclbin,
                     "Load this design into a card of XRT; without it, an OpenCL device is measured");
    options.optional("--kernel", "NAME", wanted_.kernel,
                     "A kernel of that design that has nothing to do when all of its arguments are 0");
    options.optional("--device", "DEVICE", wanted_.device,
                     "Its index from 0, a card's PCI address, or an OpenCL device's name");
    options.required("-o,--output", "FILE", output_, "The calibration to write");
    force_.declare(options);
  }

  int run() override {
    OutputFile output(output_, force_.overwrite(), calibration_kind());
    const Calibration calibration = calibrate(wanted_);
    write_calibration(calibration, std::move(output));
    fmt::print("{0}\nWrote {1}. Next: xferprof run --calibration {1} -- PROGRAM\n",
               calibration_text(calibration), printable(output_));
    return 0;
  }

 private:
  CalibrationOptions wanted_;
  std::string output_;
  ForceOption force_;
};

const bool calibrate_registered = register_verb<CalibrateVerb>(
    35, "calibrate", "Measure a card or an OpenCL device, for closer verdicts and predictions",
    "xferprof calibrate --xclbin design.xclbin --kernel vadd -o card.db");

}  // namespace
}  // namespace xferprof
