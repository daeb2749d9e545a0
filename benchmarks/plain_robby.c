/* The obvious scalar simulator, as a yardstick: a padded byte grid and a branch per action. */
#include <stdint.h>
#include <string.h>

enum { SIDE = 12, CELLS = SIDE * SIDE, STEPS = 200, SITUATIONS = 243, CAN = 1, WALL = 2 };

/* Worlds (sessions, 12, 12) and random directions (sessions, 200) are made beforehand. */
void plain_robby(const uint8_t* strategies, long count, const uint8_t* worlds,
                 const uint8_t* directions, long sessions, double* means) {
  static const int offsets[4] = {-SIDE, SIDE, -1, 1};
  for (long i = 0; i < count; ++i) {
    const uint8_t* strategy = strategies + i * SITUATIONS;
    long score = 0;
    for (long session = 0; session < sessions; ++session) {
      uint8_t grid[CELLS];
      memcpy(grid, worlds + session * CELLS, CELLS);
      int at = SIDE + 1;
      for (int step = 0; step < STEPS; ++step) {
        int action = strategy[81 * grid[at - SIDE] + 27 * grid[at + SIDE] + 9 * grid[at - 1] +
                              3 * grid[at + 1] + grid[at]];
        if (action == 4) action = directions[session * STEPS + step];
        if (action < 4) {
          if (grid[at + offsets[action]] == WALL) {
            score -= 5;
          } else {
            at += offsets[action];
          }
        } else if (action == 5) {
          score += grid[at] == CAN ? 10 : -1;
          grid[at] = 0;
        }
      }
    }
    means[i] = (double)score / (double)sessions;
  }
}
