/* For tests, screenshots and benchmarks, which use the real window with a mouse and keys.
 *
 * With TIDEMARK_INSPECT set, each line on standard input is answered on standard output by a line
 * of JSON that says what shows and where. It only reads; tests/support/window.py is its client. */
#pragma once

void tm_inspect_start(void);
