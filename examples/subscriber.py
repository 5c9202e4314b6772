import json
import os

import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(os.environ.get("GESTURED_EVENTS", "tcp://127.0.0.1:5870"))
socket.subscribe("gesture/")
while event := json.loads(socket.recv_multipart()[1]):
    print(event["gesture"], event["phase"], flush=True)
