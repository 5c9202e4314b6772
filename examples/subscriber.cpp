// Prints every event, and says when the daemon falls silent.
//   c++ -std=c++17 subscriber.cpp -lzmq -o subscriber
#include <zmq.h>

#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>

static std::optional<std::string> receive(void *socket) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    std::optional<std::string> text;
    if (zmq_msg_recv(&frame, socket, 0) >= 0) text.emplace(static_cast<char *>(zmq_msg_data(&frame)), zmq_msg_size(&frame));
    zmq_msg_close(&frame);
    return text;
}

int main() {
    const char *endpoint = std::getenv("GESTURED_EVENTS");
    void *socket = zmq_socket(zmq_ctx_new(), ZMQ_SUB);
    const int silence_ms = 500;
    zmq_setsockopt(socket, ZMQ_RCVTIMEO, &silence_ms, sizeof silence_ms);
    for (const std::string topic : {"gesture/", "heartbeat/"}) zmq_setsockopt(socket, ZMQ_SUBSCRIBE, topic.data(), topic.size());
    if (zmq_connect(socket, endpoint ? endpoint : "tcp://127.0.0.1:5870") != 0) {
        std::cerr << zmq_strerror(zmq_errno()) << '\n';
        return 1;
    }
    for (bool heard = false;;) {
        const auto topic = receive(socket);
        const auto json = topic ? receive(socket) : std::nullopt;
        if (heard && !json) std::cout << "silent: stop the robot" << std::endl;
        if (json && *topic != "heartbeat/") std::cout << *topic << ' ' << *json << std::endl;
        heard = json.has_value();
    }
}
