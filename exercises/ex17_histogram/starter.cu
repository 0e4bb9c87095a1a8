// ex17: count letters with atomics.
//
// text has n bytes, one for each thread. Count its letters: counts[0] is for a and A, and so on up
// to counts[25] for z and Z. Ignore every other byte. The counts start at zero.
//
// Check your answer with: course grade ex17

extern "C" __global__ void count_letters(const unsigned char* text, int* counts, int n) {
    // TODO: read this thread's byte, if it has one.

    // TODO: if it is a letter, find its bin, from 0 to 25.

    // TODO: add one to that bin, in a way that loses no other thread's update.
}
