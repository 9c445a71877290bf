package kind

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// lookupWithin is as long as a resolver waits for an answer.
const lookupWithin = 5 * time.Second

// searched are what a pod's resolver would add to a name, and this machine's does not.
var searched = []string{"svc.cluster.local.", "cluster.local.", ""}

func (d *detour) serveLookups() {
	packet := make([]byte, 4096)
	for size, from, err := d.resolver.ReadFrom(packet); err == nil; size, from, err = d.resolver.ReadFrom(packet) {
		question := bytes.Clone(packet[:size])
		go func() {
			if answer, err := d.lookUp(question); err == nil {
				_, _ = d.resolver.WriteTo(answer, from) // the resolver asks again
			}
		}()
	}
}

// lookUp answers for the first of the searched names that exists, as if it were the one asked for.
func (d *detour) lookUp(packet []byte) ([]byte, error) {
	var query, reply dnsmessage.Message
	if err := query.Unpack(packet); err != nil || len(query.Questions) != 1 {
		return nil, errors.Join(errors.New("not one question"), err)
	}
	asked := query.Questions[0].Name
	for _, domain := range searched {
		name, err := dnsmessage.NewName(asked.String() + domain)
		if err != nil {
			continue
		}
		query.Questions[0].Name = name
		if reply, err = d.exchange(query); err != nil {
			return nil, err
		}
		for i := range reply.Answers {
			if header := &reply.Answers[i].Header; header.Name.String() == name.String() {
				header.Name = asked
			}
		}
		if reply.RCode == dnsmessage.RCodeSuccess {
			break
		}
	}
	query.Questions[0].Name = asked
	reply.Questions = query.Questions
	return reply.Pack()
}

// exchange uses TCP, which is all that a relay carries.
func (d *detour) exchange(query dnsmessage.Message) (reply dnsmessage.Message, err error) {
	packet, err := query.Pack()
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(d.life, lookupWithin)
	defer cancel()
	conn, err := d.dial(ctx, d.nameServer.String())
	if err != nil {
		return reply, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(packet))), packet...)); err != nil {
		return reply, err
	}
	var size uint16
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return reply, err
	}
	packet = make([]byte, size)
	if _, err := io.ReadFull(conn, packet); err != nil {
		return reply, err
	}
	err = reply.Unpack(packet)
	return reply, err
}
