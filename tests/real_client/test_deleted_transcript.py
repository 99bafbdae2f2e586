from tests.real_client.test_resuming import LOST, go_on


def test_a_transcript_deleted_under_an_open_session_keeps_its_first_part(lab):
    lab.start()
    lab.work(1)
    lab.run("snapshot")
    lab.transcript.unlink()
    lab.work(2)
    lab.say("/compact")
    lab.say("MK_after")
    lab.stop()
    assert b"MK_out1x" not in lab.transcript.read_bytes()
    assert "MK_user1b" in lab.out("diff", "--full")
    assert go_on(lab, lab.out("restore", "--resume")) >= LOST | {"MK_user2a"}
