<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02">
  <BkToCstmrStmt>
    <GrpHdr><MsgId>2026-05-04</MsgId></GrpHdr>
    <Stmt>
      <Id>S-101</Id>
      <Acct><Id><IBAN>PT50000000000000000000001</IBAN></Id></Acct>
      <Ntry>
        <Amt Ccy="EUR">79.40</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <BookgDt><Dt>2026-05-04</Dt></BookgDt>
        <NtryDtls>
          <TxDtls><Refs><EndToEndId>1001</EndToEndId></Refs></TxDtls>
          <TxDtls><Refs><EndToEndId>1002</EndToEndId></Refs></TxDtls>
        </NtryDtls>
      </Ntry>
      <Ntry>
        <Amt Ccy="EUR">12.00</Amt>
        <CdtDbtInd>DBIT</CdtDbtInd>
        <BookgDt><Dt>2026-05-04</Dt></BookgDt>
        <NtryDtls>
          <TxDtls><Refs><EndToEndId>FEE-5</EndToEndId></Refs></TxDtls>
        </NtryDtls>
      </Ntry>
    </Stmt>
    <Stmt>
      <Id>S-102</Id>
      <Acct><Id><IBAN>PT50000000000000000000002</IBAN></Id></Acct>
      <Ntry>
        <Amt Ccy="USD">250.00</Amt>
        <CdtDbtInd>CRDT</CdtDbtInd>
        <BookgDt><Dt>2026-05-03</Dt></BookgDt>
        <NtryDtls>
          <TxDtls><Refs><EndToEndId>0998</EndToEndId></Refs></TxDtls>
        </NtryDtls>
      </Ntry>
    </Stmt>
  </BkToCstmrStmt>
</Document>
