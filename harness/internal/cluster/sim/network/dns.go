package network

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/netip"

	"golang.org/x/net/dns/dnsmessage"
)

// ResolvConf is the resolver configuration of a namespace's pods. An empty
// namespace gives that of a process outside any.
func ResolvConf(namespace string) string {
	if namespace != "" {
		namespace += ".svc." + Domain + " "
	}
	return fmt.Sprintf("search %ssvc.%s %[2]s\nnameserver %s\noptions ndots:5\n", namespace, Domain, nameserver)
}

// NSSwitch keeps the C library from asking a resolver of the host.
const NSSwitch = "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n"

func (d directory) serveDNS(fabric *Namespace) error {
	address := netip.AddrPortFrom(nameserver, 53)
	packets, err := fabric.listenUDP(address)
	if err != nil {
		return err
	}
	streams, err := fabric.listen(address)
	if err != nil {
		return err
	}
	go func() {
		for query := make([]byte, 4096); ; {
			n, client, err := packets.ReadFromUDPAddrPort(query)
			if err != nil {
				return
			}
			if reply, err := d.reply(query[:n], 512); err == nil {
				_, _ = packets.WriteToUDPAddrPort(reply, client)
			}
		}
	}()
	go func() {
		for {
			conn, err := streams.Accept()
			if err != nil {
				return
			}
			go d.converse(conn)
		}
	}()
	return nil
}

func (d directory) converse(conn net.Conn) {
	defer conn.Close()
	for {
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(conn, query); err != nil {
			return
		}
		reply, err := d.reply(query, 1<<16-1)
		if err != nil {
			return
		}
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...))
	}
}

func (d directory) reply(query []byte, limit int) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	message := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, Authoritative: true,
			RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	records := d.records(question.Name)
	if len(records) == 0 {
		message.RCode = dnsmessage.RCodeNameError
	}
	for _, record := range records {
		if record.Header.Type == question.Type || question.Type == dnsmessage.TypeA && record.Header.Type == dnsmessage.TypeCNAME {
			message.Answers = append(message.Answers, record)
		}
	}
	reply, err := message.Pack()
	if len(reply) > limit {
		message.Truncated, message.Answers = true, nil
		return message.Pack()
	}
	return reply, err
}
