#include "tests/tools/causes/scenes.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): aborting with the message is the right report
int main(int argc, char** argv) {
  if (argc != 2) return 2;
  iwarp::test::Scenes scenes = iwarp::test::program_scenes();
  scenes.merge(iwarp::test::wire_scenes());
  scenes.merge(iwarp::test::verbs_scenes());
  scenes.at(argv[1])();
}
