// The coordinator's side of one communicator: its ranks arrive, swap endpoints, and then say what
// they have reached, until they leave or there is a verdict.
#pragma once

#include "hccl/wire.h"

typedef struct fh_meeting fh_meeting;

// Seats a rank at the meeting that its hello asks for, which is added to the list if it is new. On
// failure the rank is told why, and the result is null. The caller keeps the socket.
fh_meeting *fh_meeting_enter(fh_meeting **list, const fh_hello *hello, int socket, bool is_local);

// False if the rank has no more to say.
bool fh_meeting_hear(fh_meeting *meeting, int rank, const fh_message *message);
void fh_meeting_leave(fh_meeting *meeting, int rank, bool said_goodbye);

// Gives the verdicts that are due, and ends the meetings that all have left.
void fh_meetings_review(fh_meeting **list);
