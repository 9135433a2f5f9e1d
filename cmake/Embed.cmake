# Script behind xferprof_embed: writes FILES to OUTPUT as a C++ function named FUNCTION.
list(SORT FILES)
set(entries "")
foreach(file IN LISTS FILES)
  get_filename_component(name ${file} NAME)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND entries "      {\"${name}\", \"${bytes}\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/common/embedded_file.h\"
namespace xferprof {
const std::vector<EmbeddedFile>& ${FUNCTION}() {
  using namespace std::string_view_literals;
  static const std::vector<EmbeddedFile> files = {
${entries}  };
  return files;
}
}
")
