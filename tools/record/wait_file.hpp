// LTTng-UST keeps a file for each user id in /dev/shm, and silently records nothing if it cannot
// open it. In a user namespace, the file of our id may be that of somebody outside.
#pragma once

namespace iwarp::tools {

// If so, puts a file of our own in its place, for this process and its children. Throws if it
// cannot.
void claim_wait_file();

}  // namespace iwarp::tools
